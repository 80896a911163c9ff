import type { Owner } from '../model/causes.js';

/** What suggests a cause in an error whose wording no row of the table knows: a subject, and what is wrong with it. */
export interface Hint {
  cause: string;
  /** Picks the table's row, where the cause has several. */
  owner: Owner;
  subject: RegExp;
  trouble: RegExp;
  example: string;
}

/** Each alternative must start a word, and may be the start of a longer one. */
const words = (...alternatives: RegExp[]): RegExp =>
  new RegExp(`(?<![a-z])(?:${alternatives.map(({ source }) => source).join('|')})`, 'i');

const GPU = words(/gpu|cuda|nvidia|nvml|nvrm|nvlink|nvswitch|rocm|hip\b|vram|hbm\b/);
const MODEL = words(/models?\b|repo(?:sitory)?\b|revision|checkpoint|hugging ?face|hf\b/);
const STORE = words(/bucket|blob|s3\b|gs:|gcs\b|azure|minio|object stor|storage|pvc\b|\/mnt\/models/);
const MODEL_FILE = words(
  /weights?\b|checkpoint|ckpt|safetensors|gguf|ggml|state.dict|tokeni[sz]er|vocab|embedding|shards?\b/,
  /config(?:uration)?(?:\.json| file)|model(?:'s)? (?:file|config)|pytorch_model|tensor ['"`]|chat.template/,
  /size of tensor|shape '\[|hidden_size|tarfile|zipfile|file (?:\w+ ){1,2}corrupt/,
  /sentencepiece|hyperparam|(?:keys?|tensors?) (?:\w+ ){0,2}in (?:the )?model|end of file|mismatched keys/,
);
const NO_MEMORY = words(
  /out.of.\w{0,10}.?memory|oom\b|(?:not (?:\w+ )?enough|insufficient|no (?:free|available)) (?:[\w-]+ ){0,3}(?:memory|v?ram\b)/,
  /(?:failed|unable|could not|cannot) (?:to |be )?alloc|\w*alloc\w* (?:of \S+ bytes )?failed|memory (?:is )?(?:insufficient|exhausted|not enough)/,
  /(?:exceed\w*|(?:requires|needs) more) (?:[\w-]+ ){0,4}memory|memory (?:limit|usage) (?:\w+ )?exceed|(?:not|n't) fit (?:in|on)/,
  /no (?:gpu|device) memory|only [\d.]+ ?[GM]i?B (?:\w+ ){0,4}(?:available|free|left)/,
);
const DENIED = words(
  /40[13]\b|unauthori[sz]ed|unauthenticated|forbidden|not authori[sz]ed|access (?:is |was )?(?:denied|restricted)|permission_?denied/,
  /(?:not have|lacks?|no) (?:\w+ )?(?:access|permission)|(?:invalid|expired|missing|no|bad) (?:\w+ )?(?:credential|access token|api key)/,
  /credentials? (?:\w+ ){0,2}(?:(?:can)?not|invalid|expired)|token (?:is |has )?(?:required|expired|invalid)|requires? (?:auth|login)|gated\b/,
  /(?:failed|unable) to authenticate|authentication error|invalid.?(?:grant|token)|awaiting (?:a )?(?:review|approval)/,
);
const ABSENT = words(
  /404\b|not.?found|(?:not|n't) exist|no such (?:file|model|bucket|key|object|repo)|(?:not|n't|unable to|failed to) (?:be )?(?:find|found|locate)/,
);
const UNSUPPORTED = words(
  /unsupported|(?:not|n't|no longer) (?:yet |currently |be )?(?:support|implemented|compatible|recogni[sz])/,
  /only (?:\S+ ){1,4}(?:is|are) supported|no (?:\S+ ){0,2}(?:compatible|valid|suitable) (?:\w+ )?(?:scheme|backend|kernel)/,
  /only (?:support|available|works)|supported only|unrecogni[sz]ed|unknown (?:model|arch|quant|dtype|rope)|(?:requires?|needs?) (?:\w+ ){0,5}(?:capability|sm_?\d|ampere|hopper|or (?:newer|higher|above))/,
);
const ANYTHING = /(?:)/;

/** The first that fits wins. */
export const HINTS: Hint[] = [
  {
    cause: 'evicted',
    owner: 'platform',
    subject: words(/pod\b|node\b|instance/),
    trouble: words(
      /evict|preempt|(?:disk|memory|pid).?pressure|drain|node (?:is )?shut|spot (?:interrupt|term)/,
    ),
    example: 'The pod was rejected, since the node has DiskPressure',
  },
  {
    cause: 'unschedulable',
    owner: 'platform',
    subject: words(/pod|nodes?\b/),
    trouble: words(
      /failed.?schedul|untolerated taint|insufficient (?:cpu|\S+\/gpu)|(?:not|n't) (?:be scheduled|trigger scale)/,
    ),
    example: 'The pod could not be scheduled in time',
  },
  {
    cause: 'image_pull',
    owner: 'platform',
    subject: words(/image|manifest|registry/),
    trouble: words(/pull|manifest unknown|no matching manifest/),
    example: 'Error while pulling the image otter:9',
  },
  {
    cause: 'shared_memory',
    owner: 'platform',
    subject: words(/shm\b|shm[-_]|ncclShm|shared[ _]memory (?:seg|key|region|size|object|pool|file)/),
    trouble: words(/unable|fail|cannot|could not|insufficient|too small|not enough|no space|exceed/),
    example: 'Could not grow the shared memory region to 64 MB',
  },
  {
    cause: 'disk_full',
    owner: 'platform',
    subject: words(/disk|volume|storage|file ?system|device/),
    trouble: words(
      /(?:out of|no|(?:not|n't) (?:have )?enough|insufficient) (?:\w+ ){0,2}(?:space|storage)|(?:disk|volume|system) (?:is )?full/,
    ),
    example: 'The volume does not have enough free space for 14 GB',
  },
  {
    cause: 'context_too_long',
    owner: 'submitter',
    subject: words(
      /max\w{0,4}[ _-](?:model|seq\w*|position|total|context)[ _-](?:len|emb|tok)|context[ _](?:len|size|window|of \d)|n_ctx/,
    ),
    trouble: words(
      /(?:larger|greater|longer|more) than|must be (?:<|at most)|exceed|too (?:large|long|big)|(?:not|n't) fit|(?:holds?|fits?|stores?) (?:only|at most)/,
    ),
    example: 'ValueError: max_seq_len 65536 is too large for the cache',
  },
  {
    cause: 'gpu_out_of_memory',
    owner: 'submitter',
    subject: words(GPU, /kv.?cache|device memory|on (?:the )?device|bfc|resource.?exhausted|mem.fraction/),
    trouble: NO_MEMORY,
    example: 'RuntimeError: unable to allocate 3 GiB on GPU 0',
  },
  {
    cause: 'out_of_memory',
    owner: 'platform',
    subject: words(/memory|ram\b|buffer|oom/),
    trouble: NO_MEMORY,
    example: 'memory allocation of 4096000 bytes failed',
  },
  {
    cause: 'model_access_denied',
    owner: 'platform',
    subject: words(STORE, /google\.auth|boto|aws\b/),
    trouble: DENIED,
    example: 'The bucket answered 403 Forbidden',
  },
  {
    cause: 'model_access_denied',
    owner: 'submitter',
    subject: words(MODEL, /download|resolve\/|invalid token passed/),
    trouble: DENIED,
    example: 'The repository acme/otter requires authentication',
  },
  {
    cause: 'bad_arguments',
    owner: 'platform',
    subject: words(
      /(?<![\w-])--[a-z]|(?:tensor|pipeline|data)[ _-]parallel|(?:tp|world)[ _]size|num[_-]shard|command.line/,
      /max[_-](?:num[_-]|batch[_-]|input[_-])|gpu[_-]memory[_-]util|(?:tool.call|reasoning).parser|block[_-]size|required GPUs/,
    ),
    trouble: words(
      /must|should|requires|invalid|unknown|unrecogni[sz]ed|not (?:allowed|divisible|a valid)|cannot be (?:used|set)|exceeds/,
      /(?:smaller|larger|less|greater) than|too large|incompatible|missing option|mutually exclusive|conflict|no longer|removed/,
    ),
    example: 'ValueError: max_num_seqs (0) must be at least 1',
  },
  {
    cause: 'model_unsupported',
    owner: 'submitter',
    subject: words(
      /models?\b|model_type|architecture|\w+For(?:Causal|Conditional|Sequence)|quant|awq|gptq|marlin|bitsandbytes|compressed.tensors|gguf|lora\b/,
      /dtype|data type|b?float(?:8|16)|[bf][fp](?:4|8|16)|capability|sm_?\d|attention|rope|head.(?:size|dim)|activation/,
    ),
    trouble: UNSUPPORTED,
    example: 'NotImplementedError: sliding attention is only available on newer devices',
  },
  {
    cause: 'quantization_failed',
    owner: 'submitter',
    subject: words(
      /quant|calibrat|hessian|gptq|awq|smooth|amax|cholesky|linalg|cusolver|scales\b|isnan|isinf/,
    ),
    trouble: words(
      /nans?\b|isnan|isinf|inf\b|infinite|no[nt]?[ -]?finite|overflow|singular|ill.conditioned|positive.definite|diverge|converge|numerical|amax/,
      /(?:quanti[sz]ation|calibration) (?:has )?failed|failed to (?:quanti[sz]e|calibrate)/,
    ),
    example: 'RuntimeError: calibration gave non-finite ranges in layer 7',
  },
  {
    cause: 'model_invalid',
    owner: 'submitter',
    subject: MODEL_FILE,
    trouble: words(
      ABSENT,
      /corrupt|truncat|damaged|malformed|incomplete\b|invalid|not (?:a )?valid|missing|unexpected (?:key|tensor|weight)|end of (?:file|data)|magic|bad zip|not set\b/,
      /mismatch|(?:not|n't|must) match|shape|\.size\(|size\(\[|wrong (?:size|number)|must be divisible|!= |but (?:the )?config/,
      /(?:not|n't|unable to|failed to) (?:be )?(?:parse|read|deserial|decode|load (?:the )?(?:tokeni|vocab))/,
    ),
    example: 'ValueError: the checkpoint holds lm_head with shape (8, 4), and (9, 4) is needed',
  },
  {
    cause: 'model_not_found',
    owner: 'platform',
    subject: STORE,
    trouble: words(ABSENT, /is empty|no (?:files|objects)/),
    example: 'RuntimeError: the prefix acme-otter-v1 was not found in the bucket',
  },
  {
    cause: 'model_not_found',
    owner: 'submitter',
    subject: MODEL,
    trouble: ABSENT,
    example: 'ValueError: the model acme/otter does not exist',
  },
  {
    cause: 'gpu_fault',
    owner: 'platform',
    subject: GPU,
    trouble: words(
      /driver|nvidia-container|no runtime for|ecc\b|unhealthy|remap|hardware|fabric|(?:no|any) (?:\w+ )?(?:gpus?|devices?)\b/,
      /(?:not|n't) (?:be )?(?:detected|available|visible|initiali[sz]e)|unavailable|initiali[sz]\w+ (?:error|fail)|(?:failed|unable) to init/,
    ),
    example: 'RuntimeError: CUDA is not available on this host',
  },
  {
    cause: 'network',
    owner: 'platform',
    subject: words(
      /download|fetch|connect|https?:|socket|dns\b|proxy|tls\b|ssl|reqwest|hyper::|urlopen|transfer|cas service|aiohttp|httpx|urllib3|read operation/,
    ),
    trouble: words(
      /time[d ]*out|timer expired|deadline exceeded|reset|refused|closed|broken|interrupted|unreachable|unexpected.?eof|incomplete/,
      /no such host|resol(?:ve|ution)|handshake|error sending request|too many requests|bad gateway|service unavailable|50[0234]\b|connection ?error/,
      /disconnected|connection abort|violation of protocol|error (?:occurred )?(?:while|when) downloading/,
    ),
    example: 'RuntimeError: the download of shard 3 timed out',
  },
  {
    cause: 'crash',
    owner: 'unknown',
    subject: ANYTHING,
    trouble: words(
      /(?:worker|process|shard|rank \d+|scheduler) (?:\S+ ){0,3}(?:died|crashed|was killed|(?:stopped|terminated|exited) (?:unexpectedly|abruptly))/,
      /(?:by|on|with|received|caught|fatal) signal:? \(?(?:4|6|8|9|11)\b|illegal instruction|segfault|floating point exception|double free|stack smashing|signal: (?:killed|aborted)|exit (?:code|status):? 13[2469]\b/,
    ),
    example: 'RuntimeError: worker 2 stopped unexpectedly',
  },
];

/** A fault in a program's own code can quote any word. So can a refusal of one request. */
export const NEVER_HINTED =
  /^(?:Attribute|Name|UnboundLocal|Import|ModuleNotFound|Index|ZeroDivision|Syntax|Recursion|Permission)Error\b|^TypeError: (?:\S+\(\)|unsupported operand|'\w+' object)|you requested|(?:prompt|input) \(?length|ApiException/;
