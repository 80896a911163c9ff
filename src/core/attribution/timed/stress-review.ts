import type { StageState, StressLine } from '../../fold/state.js';
import { inLogOrder, isResponse, isSummary, keepStressLine } from '../../fold/stress-checks.js';
import type { Context } from './context.js';
import { timeOf } from './open-runs.js';
import { provenLines } from './stress-proof.js';
import { choose, firstRequestOf, give, latencyMs, linkTo } from './stress.js';

/** More lines than this in checks that overlap are left as they were first read. */
const MOST_REREAD = 2000;

/** Makes sure of an ended check's lines, and deals the others that were printed meanwhile out again. */
export function reviewCheck(check: StageState, context: Context): void {
  const { runs, ledger, gaps } = context;
  const since = timeOf(check.began) - gaps.skewMs;
  const silentMs = ledger.settings.requestTimeoutMs + gaps.reachMs;
  const others = runs.checks.filter(
    (stage) => stage !== check && stage.proven !== true && timeOf(stage.last) >= since - silentMs,
  );
  const holders = new Map<StressLine, StageState>();
  for (const stage of [check, ...others])
    for (const line of stage.stress)
      if (stage === check || timeOf(line.at) >= since) holders.set(line, stage);
  const lines = holders.size > MOST_REREAD ? [] : [...holders.keys()].sort(inLogOrder);
  const own = provenLines(check, lines, context);
  const wasRight = own?.length === check.stress.length && own.every((line) => holders.get(line) === check);
  const isMixed = !wasRight || check.peers.length > 0 || others.some(({ peers }) => peers.includes(check.id));
  check.proven = own !== null && (wasRight || others.length > 0);
  runs.update(runs.runOf(check));
  if (own === null || !check.proven) return;

  learnPauses(own, check, context);
  for (const line of own) line.owners = [];
  Object.assign(check, { stress: own, peers: [] });
  ledger.touch(runs.runOf(check));
  if (!isMixed) return;

  const move = (line: StressLine, to: StageState): void => {
    const from = holders.get(line) ?? to;
    if (from !== to)
      ledger.handOver(line.event, { run: runs.runOf(from), stage: from }, { run: runs.runOf(to), stage: to });
  };
  for (const line of own) move(line, check);
  const group = others.filter(
    ({ peers, stress }) =>
      !wasRight || peers.length > 0 || stress.some(({ owners }) => owners.includes(check.id)),
  );
  for (const stage of group) {
    stage.stress = stage.stress.filter((line) => !holders.has(line));
    stage.peers = stage.stress.at(-1)?.owners.filter((id) => id !== stage.id) ?? [];
  }
  for (const line of lines) {
    const holder = holders.get(line) as StageState;
    if (own.includes(line) || (holder !== check && !group.includes(holder))) continue;
    const fit = choose(group, line, context);
    if (fit === null) keepStressLine(holder, line);
    else move(line, give(line, fit, context));
  }
  for (const stage of group) {
    if (stage.duration_s === null) stage.last = stage.stress.at(-1)?.at ?? stage.began;
    ledger.touch(runs.runOf(stage));
  }
  // The reviewed check may have kept failures that fit no other check, so it is indexed again.
  runs.update(runs.runOf(check));
  runs.prune();
}

/** One gap between the lines of a summary is as good as all. */
function learnPauses(lines: StressLine[], check: StageState, context: Context): void {
  const firstFigure = lines.findIndex(isSummary);
  for (const [at, line] of lines.entries()) {
    if (!isResponse(line) && at > firstFigure + 1) continue;
    const gapMs = timeOf(line.at) - timeOf(lines[at - 1]?.at ?? check.began) - latencyMs(line);
    context.gaps.learn(linkTo(line, lines[at - 1], context), gapMs);
    if (at === 0 && check.role === null) context.gaps.learn(firstRequestOf(check, context), gapMs);
  }
}
