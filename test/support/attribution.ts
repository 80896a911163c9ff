import { asPodLog, simulate } from '../../src/simulator/pipeline.js';
import { Random } from '../../src/simulator/random.js';
import { USUAL_HABITS } from '../../src/simulator/thread.js';
import { batchOf, START, timelinesIn } from './read.js';

/** What can happen to a log between the pipeline and us. Each changes the lines in place, and returns those that arrive. */
export const DISTORTIONS = {
  none: (log) => log,
  wholeSeconds: (log) => restamped(log, (time) => Math.floor(time / 1000) * 1000),
  late: (log, random) => restamped(log, (time) => time + random.between(0, 200)),
  lateAndSorted: (log, random) => DISTORTIONS.late(log, random).sort((a, b) => a.time - b.time),
  lossy: (log, random) => log.filter(() => !random.chance(0.01)),
};

function restamped(log, timeOf) {
  for (const line of log) line.time = timeOf(line.time);
  return log;
}

/** Simulates a shared log, reads it, and sets the timelines against the truth. */
export function scoreAttribution({ habits, distortion = 'none', reword = (text) => text, ...scenario }) {
  const { lives, log } = simulate({ start: START, habits: { ...USUAL_HABITS, ...habits }, ...scenario });
  const batch = batchOf(reword(asPodLog(DISTORTIONS[distortion](log, new Random(scenario.seed)))));
  const timelines = timelinesIn(batch);
  const stagesOf = ({ model }) => timelines.get(model.key)?.runs.flatMap((run) => run.stages) ?? [];
  const counts = [
    ...lives.flatMap((life) => life.stages.map((stage) => stageScore(stage, stagesOf(life), reword))),
    ...lives.map((life) => crashScore(life, stagesOf(life))),
    ...failureScores(lives, timelines, batch),
  ];
  const score = {};
  for (const [name, count] of counts.flatMap(Object.entries))
    score[name] = (score[name] ?? 0) + Number(count);
  return score;
}

/** A stage is right if it has its own end line, or its own start line if it never ends. */
function stageScore({ name, startLine, endLine }, found, reword) {
  const isAt = (time, line) => Math.abs(Date.parse(time) - line.time) < 1.01;
  const isIt = ({ start, end, duration_s }) =>
    endLine === null
      ? isAt(start, startLine) && duration_s === null
      : isAt(end, endLine) && endLine.text.endsWith(` ${duration_s?.toFixed(2)}s`);
  const namesakes = found.filter((stage) => stage.name === reword(name));
  const right = namesakes.some(isIt);
  const doubted = namesakes.some((stage) => stage.attribution === 'doubtful');
  return {
    stages: true,
    right,
    doubted,
    wrongWithoutDoubt: !right && !doubted,
    ...(!/Profiler|Scorer|Deleter/.test(name) && {
      deployStages: true,
      deployRight: right,
      deployUnmarked: !right && !doubted,
    }),
    ...(!right && { [`wrong ${doubted ? 'marked' : 'unmarked'} ${name}`]: true }),
  };
}

function crashScore({ lines }, found) {
  const error = /ApiException.*/.exec(
    lines.find(({ text }) => text.includes('error=ApiException'))?.text,
  )?.[0];
  const shown = found.find(({ reason }) => reason?.startsWith('ApiException'));
  return {
    crashes: error !== undefined,
    ownErrors: error !== undefined && shown?.reason === error,
    othersErrors: shown !== undefined && shown.reason !== error && shown.attribution !== 'doubtful',
  };
}

/** Whom the failed requests are put down to, outright or as one of several. */
function failureScores(lives, timelines, { observations }) {
  const checks = [...new Map(observations.map((each) => [`${each.key} ${each.id}`, each])).values()].flatMap(
    ({ key, stages = [] }) => stages.flatMap((stage) => stage.checks.map((check) => ({ key, ...check }))),
  );
  const blamed = new Set(
    checks.flatMap(({ key, failed, undecided }) => (failed > 0 && !undecided?.wholly ? [key] : [])),
  );
  const named = new Set([...blamed, ...checks.flatMap(({ undecided }) => undecided?.candidates ?? [])]);
  return lives.map(({ model: { key }, failedRequests }) => ({
    checks: failedRequests !== null,
    rightChecks:
      timelines.get(key)?.stress_checks.reduce((sum, check) => sum + check.failed, 0) === failedRequests,
    failing: failedRequests > 0,
    missed: failedRequests > 0 && !named.has(key),
    wronglyBlamed: !failedRequests && blamed.has(key),
    named: named.has(key),
  }));
}
