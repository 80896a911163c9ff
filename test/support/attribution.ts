import { asPodLog, simulate } from '../../src/simulator/pipeline.js';
import { batchOf, START, timelinesIn } from './read.js';

/** Simulates a shared log, reads it, and sets the timelines against the truth. */
export function scoreAttribution(scenario, reword = (text) => text) {
  const { lives, log } = simulate({ start: START, ...scenario });
  const timelines = timelinesIn(batchOf(reword(asPodLog(log))));
  const score = {
    stages: 0,
    right: 0,
    doubted: 0,
    wrongWithoutDoubt: 0,
    checks: 0,
    rightChecks: 0,
    wrongByName: {},
  };

  for (const { model, stages, failedRequests } of lives) {
    const timeline = timelines.get(model.key);
    const found = timeline?.runs.flatMap((run) => run.stages) ?? [];
    for (const { name, start, end } of stages) {
      // Its own end line, or its own start line if it has no end.
      const isIt = (stage) =>
        Math.abs(Date.parse(end === null ? stage.start : stage.end) - (end ?? start)) < 1.01;
      const namesakes = found.filter((stage) => stage.name === reword(name));
      const isDoubted = namesakes.some((stage) => stage.attribution === 'doubtful');
      score.stages++;
      score.doubted += Number(isDoubted);
      if (namesakes.some(isIt)) score.right++;
      else {
        score.wrongWithoutDoubt += Number(!isDoubted);
        score.wrongByName[name] = (score.wrongByName[name] ?? 0) + 1;
      }
    }
    if (failedRequests === null) continue;
    score.checks++;
    score.rightChecks += Number(
      timeline?.stress_checks.reduce((sum, check) => sum + check.failed, 0) === failedRequests,
    );
  }
  return score;
}
