// A llama model of 470 KB with random weights, as a GGUF file (version 3). Its tokens are bytes.

const [WIDTH, HIDDEN, LAYERS, HEADS, CONTEXT] = [64, 128, 2, 4, 4096];
const TYPES = { u32: 4, i32: 5, f32: 6, bool: 7, string: 8, array: 9 };

const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const ENCODERS = {
  u32,
  i32: u32,
  f32: (value) => Buffer.from(Float32Array.of(value).buffer),
  bool: (value) => Buffer.of(Number(value)),
  string: (text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]),
};
const typed = (type, value) =>
  Buffer.concat(
    Array.isArray(value)
      ? [u32(TYPES.array), u32(TYPES[type]), u64(value.length), ...value.map(ENCODERS[type])]
      : [u32(TYPES[type]), ENCODERS[type](value)],
  );
const aligned = (bytes) => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 31)]);

const BYTES = Array.from(
  { length: 256 },
  (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`,
);
const TOKENS = ['<unk>', '<s>', '</s>', ...BYTES, '▁'];

const METADATA = {
  'general.architecture': typed('string', 'llama'),
  'llama.context_length': typed('u32', CONTEXT),
  'llama.embedding_length': typed('u32', WIDTH),
  'llama.block_count': typed('u32', LAYERS),
  'llama.feed_forward_length': typed('u32', HIDDEN),
  'llama.attention.head_count': typed('u32', HEADS),
  'llama.attention.head_count_kv': typed('u32', HEADS),
  'llama.attention.layer_norm_rms_epsilon': typed('f32', 1e-5),
  'llama.rope.dimension_count': typed('u32', WIDTH / HEADS),
  'tokenizer.ggml.model': typed('string', 'llama'),
  'tokenizer.ggml.tokens': typed('string', TOKENS),
  'tokenizer.ggml.scores': typed(
    'f32',
    TOKENS.map(() => 0),
  ),
  // Unknown, two controls, the bytes, and one that is normal.
  'tokenizer.ggml.token_type': typed('i32', [2, 3, 3, ...BYTES.map(() => 6), 1]),
  'tokenizer.ggml.unknown_token_id': typed('u32', 0),
  'tokenizer.ggml.bos_token_id': typed('u32', 1),
  'tokenizer.ggml.eos_token_id': typed('u32', 2),
  'tokenizer.ggml.add_bos_token': typed('bool', true),
  'tokenizer.ggml.add_space_prefix': typed('bool', false),
};

/** It writes letters and spaces, or else any bytes, which are no UTF-8 and make the server fail within a reply. */
export function tinyModel(writesLetters) {
  let seed = 1;
  const random = () => ((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32 - 0.5) * 0.04;
  const isLetter = (token) => (token >= 3 + 97 && token <= 3 + 122) || token === TOKENS.length - 1;
  // The first dimension of every embedding is 1, and so acts as a bias on the output.
  const biased = (biasOf) => (at) => (writesLetters && at % WIDTH === 0 ? biasOf(at / WIDTH) : random());
  const tensors = [
    ['token_embd', [WIDTH, TOKENS.length], biased(() => 1)],
    ['output_norm', [WIDTH], () => 1],
    ['output', [WIDTH, TOKENS.length], biased((token) => (isLetter(token) ? 2 : -2))],
    ...Array.from({ length: LAYERS }, (_, layer) => [
      ...['attn_norm', 'ffn_norm'].map((name) => [`blk.${layer}.${name}`, [WIDTH], () => 1]),
      ...['attn_q', 'attn_k', 'attn_v', 'attn_output'].map((name) => [
        `blk.${layer}.${name}`,
        [WIDTH, WIDTH],
      ]),
      ...['ffn_gate', 'ffn_up'].map((name) => [`blk.${layer}.${name}`, [WIDTH, HIDDEN]]),
      [`blk.${layer}.ffn_down`, [HIDDEN, WIDTH]],
    ]).flat(),
  ];

  const [descriptions, data] = [[], []];
  for (const [name, shape, weightAt = random] of tensors) {
    const offset = data.reduce((sum, bytes) => sum + bytes.length, 0);
    descriptions.push(
      ENCODERS.string(`${name}.weight`),
      u32(shape.length),
      ...shape.map(u64),
      u32(0),
      u64(offset),
    );
    const weights = Float32Array.from({ length: shape.reduce((a, b) => a * b) }, (_, at) => weightAt(at));
    data.push(aligned(Buffer.from(weights.buffer)));
  }
  const fields = Object.entries(METADATA).flatMap(([name, value]) => [ENCODERS.string(name), value]);
  const header = [
    Buffer.from('GGUF'),
    u32(3),
    u64(tensors.length),
    u64(fields.length / 2),
    ...fields,
    ...descriptions,
  ];
  return Buffer.concat([aligned(Buffer.concat(header)), ...data]);
}
