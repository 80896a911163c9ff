const MEGABYTE = 1e6;

export const LAST_LINE = 'Running pipeline stage Afterwards';

function* repeated(start, piece, megabytes) {
  const megabyte = piece.repeat(MEGABYTE / Buffer.byteLength(piece));
  yield start;
  for (let count = 0; count < megabytes; count++) yield megabyte;
}

const OPEN = '['.repeat(200_000);
const CLOSED = OPEN + ']'.repeat(200_000);
const FRAME = 'Loading:  41%|████      | 120/291 [00:04<00:06, 27.39it/s]';

/** Texts that are built to hurt a parser, in pieces, each with `LAST_LINE` after it. */
export function hostileTexts(longLineMegabytes) {
  const long = `A ${longLineMegabytes} MB line`;
  const shortLines = longLineMegabytes * 3000;
  const texts = {
    [long]: () => repeated('', 'x', longLineMegabytes),
    [`${long} that opens an API response`]: () => repeated('{"logs": ["', 'x', longLineMegabytes),
    [`${long} of a bar's frames`]: () => repeated('', `\r${FRAME}`, longLineMegabytes),
    '200,000 open brackets, in each place that has brackets': () =>
      [
        OPEN,
        `submission_id: acme-otter_v1\nformatter: ${OPEN}\ngpu_counts: ${"{'a':".repeat(200_000)}`,
        `Failed to get response for submission acme-otter_v1: ${'('.repeat(200_000)}`,
        FRAME.slice(0, -1) + OPEN,
        `{"message": "deep", "extra": ${CLOSED}}`,
        `{"submission_id": "acme-otter_v2", "extra": ${CLOSED}, "logs": [${CLOSED}]}`,
        '[\n'.repeat(200_000),
      ].map((line) => `${line}\n`),
    'Five Python lists of 500,000 numbers': () =>
      [1, 2, 3, 4, 5].map(
        (version) => `submission_id: acme-otter_v${version}\nformatter: [${'1,'.repeat(500_000)}]\n`,
      ),
    [`${shortLines.toLocaleString('en')} lines of one letter`]: () => ['a\n'.repeat(shortLines)],
    'A megabyte each of five near misses of a bar': () =>
      [FRAME.slice(0, -1), ' 1%|', '1%| | 1/2 [0:00<', ' 1 [0:00, ', `${FRAME}INFO:root:`].flatMap(
        (piece) => [...repeated('', piece, 1), '\n'],
      ),
  };
  return Object.entries(texts).map(([name, pieces]) => ({
    name,
    *pieces() {
      yield* pieces();
      yield `\n${LAST_LINE}\n`;
    },
  }));
}
