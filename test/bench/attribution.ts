import { markdownTable } from '../../scripts/markdown.js';
import { scoreAttribution } from '../support/attribution.js';

// Not the seeds that the fold was tuned on.
const SEEDS = [101, 102, 103];
const SUBMISSIONS = 500;

const renamed = (text) =>
  text
    .replaceAll('MKMLizer', 'Convert')
    .replaceAll('MKMLTemplater', 'Render')
    .replaceAll('MKMLDeployer', 'Launch')
    .replaceAll('StressChecker', 'Smoke');

function row(name, atOnce, sideRunStart, reword) {
  const scores = SEEDS.map((seed) =>
    scoreAttribution({ seed, submissions: SUBMISSIONS, atOnce, sideRunStart }, reword),
  );
  const sum = (field) => scores.reduce((total, score) => total + score[field], 0);
  const share = (part, whole) => `${((100 * sum(part)) / sum(whole)).toFixed(2)}%`;
  return [
    name,
    atOnce,
    share('right', 'stages'),
    share('doubted', 'stages'),
    share('wrongWithoutDoubt', 'stages'),
    share('rightChecks', 'checks'),
  ];
}

function attributionTable() {
  const both = (...scenario) => [32, 128].map((atOnce) => row(scenario[0], atOnce, ...scenario.slice(1)));
  return [
    [
      'Side runs start',
      'At once',
      'Stages right',
      'Marked doubtful',
      'Wrong and unmarked',
      'Failure counts right',
    ],
    ...both('Right after deployment', 'after_deployment'),
    ...both('Right after deployment; four stages renamed', 'after_deployment', renamed),
    ...both('Right after their trigger', 'after_trigger'),
    ...both('2 to 20 s after deployment', 'after_a_while'),
  ];
}

export function attributionSection() {
  return `## Many submissions in one log

Each row is ${SEEDS.length} logs of ${SUBMISSIONS} submissions from \`src/simulator\`: random arrivals, pauses of up to 0.12 s between a run's
lines, failures, side runs, teardowns and other submissions' noise. "At once" is the mean number of deploy runs under way;
several times as many side runs are open beside them. A stage is right if its submission's timeline has it with its own end line
(its own start line, if it never ends). A failure count is that of one stress check.

${markdownTable(attributionTable())}

No line of a scoring run names its submission. Where side runs start after a random delay, nothing else does either, and
most of them are marked as doubtful. [Tagging the lines](timelines.md#tagging-the-lines) removes all doubt.
`;
}
