import { LIMITS } from '../model/limits.js';
import type { Requests } from '../stats/stress-figures.js';
import { isFailedRequest, type StageState, type StressLine } from './state.js';

export function isResponse({ figure }: StressLine): boolean {
  return figure === 'healthy' || figure === 'unhealthy' || figure === 'no_response';
}

export function isSummary(line: StressLine): boolean {
  return !isResponse(line) && line.figure !== 'retry';
}

export function tellsOfFailure(line: StressLine): boolean {
  return isFailedRequest(line) || (line.figure === 'failed' && (line.value ?? 0) > 0);
}

export function inLogOrder(a: StressLine, b: StressLine): number {
  return a.at.line - b.at.line;
}

/** Past the limit only failures are kept, and they too have one. */
export function keepStressLine({ stress }: StageState, line: StressLine): void {
  const room = line.figure === 'healthy' ? LIMITS.stressLinesPerStage : 2 * LIMITS.stressLinesPerStage;
  if (stress.length < room) stress.push(line);
}

export function requestsIn(lines: StressLine[]): Requests {
  const requests: Requests = { count: 0, failed: 0, latencies_s: [] };
  for (const line of lines) {
    if (!isResponse(line)) continue;
    requests.count++;
    if (line.figure !== 'healthy') requests.failed++;
    else if (line.value !== null) requests.latencies_s.push(line.value);
  }
  return requests;
}

/** A stage's stress lines, divided into its checks. A stage that retries runs the check again. */
export function divideIntoChecks(lines: StressLine[]): StressLine[][] {
  const summed = divide(lines, (line, check) =>
    isResponse(line)
      ? check.slice(-2).some(isSummary)
      : line.figure === 'requests' && check.some(({ figure }) => figure === 'requests'),
  );
  if (!lines.some(isRetry)) return summed;
  return summed
    .flatMap((check) => {
      const countsThemAll = check.some(
        ({ figure, value }) => figure === 'requests' && value === requestsIn(check).count,
      );
      return countsThemAll
        ? [check]
        : divide(check, (line, attempt) => isResponse(line) && attempt.slice(-1).some(isRetry));
    })
    .filter((check) => !check.every(isRetry));
}

function isRetry({ figure }: StressLine): boolean {
  return figure === 'retry';
}

function divide(
  lines: StressLine[],
  startsNew: (line: StressLine, group: StressLine[]) => boolean,
): StressLine[][] {
  const groups: StressLine[][] = [];
  for (const line of lines) {
    const group = groups.at(-1);
    if (group === undefined || startsNew(line, group)) groups.push([line]);
    else group.push(line);
  }
  return groups;
}
