// Usage: npm run bench -- [SECTION...]. Sections that are not named keep their figures.
import { readFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { writeDoc } from '../../scripts/markdown.js';
import { alertsSection } from './alerts.js';
import { attributionSection } from './attribution.js';
import { exportsSection } from './exports.js';
import { followingSection } from './following.js';
import { incidentsSection } from './incidents.js';
import { growthSection, ingestSection } from './ingest.js';
import { limitsSection } from './limits.js';
import { lineCostSection, underLoadSection } from './live.js';
import { pageSection } from './page.js';
import { parseSection } from './parse.js';
import { probesSection } from './probes.js';
import { queriesSection } from './queries.js';

const PAGE = 'docs/performance.md';
const SECTIONS = {
  parse: parseSection,
  exports: exportsSection,
  ingest: ingestSection,
  growth: growthSection,
  queries: queriesSection,
  following: followingSection,
  alerts: alertsSection,
  lines: lineCostSection,
  load: underLoadSection,
  page: pageSection,
  probes: probesSection,
  limits: limitsSection,
  attribution: attributionSection,
  incidents: incidentsSection,
};
const NAMES = Object.keys(SECTIONS);

const INTRODUCTION = `# Performance

\`npm run bench\` writes this page; \`npm run bench -- parse queries\` measures only those sections. It needs \`test/rigs/install\`, and \`SAMPLES\` for the rows of real pages.
These figures are from ${cpus().length} cores (${cpus()[0].model}), ${(totalmem() / 2 ** 30).toFixed(0)} GB of memory and Node ${process.versions.node}.
`;

const asked = process.argv.length > 2 ? process.argv.slice(2) : NAMES;
const unknown = asked.find((name) => !NAMES.includes(name));
if (unknown !== undefined)
  throw new Error(`There is no section "${unknown}". Choose from ${NAMES.join(', ')}.`);

const sections = readFileSync(PAGE, 'utf8')
  .split(/^(?=## )/m)
  .slice(1);
for (const name of asked) {
  console.error(`Measuring ${name}`);
  const section = await SECTIONS[name]();
  const at = sections.findIndex((each) => each.split('\n')[0] === section.split('\n')[0]);
  sections[at === -1 ? sections.length : at] = section;
  await writeDoc(PAGE, [INTRODUCTION, ...sections].join('\n'));
  console.log(section);
}
