import { markdownTable } from '../../scripts/markdown.js';
import { counted } from '../../src/core/model/wording.js';
import { scoreAttribution } from '../support/attribution.js';

// Attribution was developed on other seeds.
const SEEDS = [501, 502, 503];
const SUBMISSIONS = 400;

const renamed = (text) =>
  text
    .replaceAll('MKMLizer', 'Convert')
    .replaceAll('MKMLTemplater', 'Render')
    .replaceAll('MKMLDeployer', 'Launch')
    .replaceAll('StressChecker', 'Smoke');
const pausesUpTo = (ms) => ({ pause: (random) => random.between(0, ms) });

export const CONDITIONS = {
  'Pauses of up to 0.12 s': {},
  'Pauses of up to 0.6 s': { habits: pausesUpTo(600) },
  'Pauses of up to 2 s': { habits: pausesUpTo(2000) },
  '3% of pauses last 1 to 5 s': {
    habits: {
      pause: (random) => (random.chance(0.03) ? random.between(1000, 5000) : random.between(0, 120)),
    },
  },
  'Log-normal pauses, median 0.15 s': { habits: { pause: (random) => random.around(150, 1) } },
  'Times in whole seconds': { distortion: 'wholeSeconds' },
  'Times up to 0.2 s late': { distortion: 'late' },
  'The same, and sorted by them': { distortion: 'lateAndSorted' },
  '1% of lines lost': { distortion: 'lossy' },
  'Durations leave out pauses of up to 0.6 s': { habits: { ...pausesUpTo(600), timesPauses: false } },
  'Arrivals in bursts of 16': { burst: 16 },
  'Four stages renamed': { reword: renamed },
  'Side runs start at their trigger': { sideRunStart: 'after_trigger' },
  'Side runs start 2 to 20 s late': { sideRunStart: 'after_a_while' },
  'A quarter of runs crash': { habits: { crashShare: 0.27 } },
  'Requests fail after 0.1 to 3 s': { habits: { failureTakes: (random) => random.between(0.1, 3) } },
  'Half of all checks get no response': { habits: { outageShare: 0.5 } },
};

function rowsOf(name, atOnce) {
  const scores = SEEDS.map((seed) =>
    scoreAttribution({ seed, submissions: SUBMISSIONS, atOnce, ...CONDITIONS[name] }),
  );
  const sum = (field) => scores.reduce((total, score) => total + score[field], 0);
  const share = (part, whole) => `${((100 * sum(part)) / sum(whole)).toFixed(2)}%`;
  const stages = ['right', 'doubted', 'wrongWithoutDoubt'].map((part) => share(part, 'stages'));
  const failures = ['failing', 'missed', 'wronglyBlamed', 'named'].map(sum);
  return {
    cells: [name, atOnce, ...stages, share('rightChecks', 'checks'), ...failures],
    crashes:
      sum('crashes') > 0 &&
      `With ${atOnce} at once, ${sum('ownErrors')} of ${sum('crashes')} crashes show their own error, and ${sum('othersErrors')} show another's unmarked.`,
  };
}

export function attributionSection() {
  const rows = Object.keys(CONDITIONS).flatMap((name) => [32, 128].map((atOnce) => rowsOf(name, atOnce)));
  const header = [
    'The log',
    'At once',
    'Stages right',
    'Marked doubtful',
    'Wrong and unmarked',
    'Failure counts right',
  ];
  return `## Many submissions in one log

Each row is ${counted(SEEDS.length, 'log')} of ${SUBMISSIONS} submissions from \`src/simulator\`: random arrivals, failures, side runs, teardowns and
other submissions' noise. Pauses between a run's lines last up to 0.12 s unless the row says otherwise. "At once" is the mean
number of deploy runs under way; several times as many side runs are open beside them. Attribution was developed on this
simulator, with other seeds, so expect less of a real log.

A stage is right if its submission's timeline has it with its own end line (its own start line, if it never ends).
One that is missing from that timeline counts as wrong and unmarked, even if it is marked on another. A failure
count is that of one stress check. The last four columns count submissions: those with failed requests, those of them that no
alert would name, healthy ones that one would blame outright, and all that would be named, if only as a candidate.

${markdownTable([[...header, 'Failing', 'Missed', 'Wrongly blamed', 'Named'], ...rows.map(({ cells }) => cells)])}

${rows.flatMap(({ crashes }) => crashes || []).join(' ')}

No line of a scoring run names its submission. Where side runs start after a random delay, nothing else does either, and
most of them are marked as doubtful. [Tagging the lines](timelines.md#tagging-the-lines) removes all doubt.
`;
}
