import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { markdownTable, writeDoc } from '../../scripts/markdown.js';
import { ATTRIBUTION_RUNS, attributionTable } from './attribution.js';
import { parseTable } from './parse.js';

const folder = mkdtempSync(join(tmpdir(), 'stagewatch-bench-'));
let speed;
try {
  speed = parseTable(folder);
} finally {
  rmSync(folder, { recursive: true });
}

const page = await writeDoc(
  'docs/performance.md',
  `# Performance

\`npm run bench\` writes this page. It needs \`test/rigs/install\`, and \`SAMPLES\` for the row of real pages.
These figures are from ${cpus().length} cores (${cpus()[0].model}) and Node ${process.versions.node}.

## Parsing

Whole processes, taking turns, with their output thrown away; the median of three rounds. The peer is
\`lognormalizer\` (C, one thread) with \`test/rigs/pipeline.rulebase\`. It reads single lines, and leaves Python literals and
frames that share a line unparsed; \`parse\` also folds them into runs.

${markdownTable(speed)}

A second thread takes whole pages out of a large input. A pod's log is one stream, and has one thread.

## Many submissions in one log

Each row is ${ATTRIBUTION_RUNS} from \`src/simulator\`: random arrivals, pauses of up to 0.12 s between a run's
lines, failures, side runs, teardowns and other submissions' noise. "At once" is the mean number of deploy runs under way;
several times as many side runs are open beside them. A stage is right if its submission's timeline has it with its own end line
(its own start line, if it never ends). A failure count is that of one stress check.

${markdownTable(attributionTable())}

No line of a scoring run names its submission. Where side runs start after a random delay, nothing else does either, and
most of them are marked as doubtful. [Tagging the lines](timelines.md#tagging-the-lines) removes all doubt.
`,
);
console.log(page);
