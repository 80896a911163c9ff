import type { Requests } from '../stats/stress-figures.js';
import type { StressLine } from './state.js';

export function isResponse({ figure }: StressLine): boolean {
  return figure === 'healthy' || figure === 'unhealthy' || figure === 'no_response';
}

export function isSummary(line: StressLine): boolean {
  return !isResponse(line) && line.figure !== 'retry';
}

export function requestsIn(lines: StressLine[]): Requests {
  const responses = lines.filter(isResponse);
  const healthy = responses.filter(({ figure }) => figure === 'healthy');
  return {
    count: responses.length,
    failed: responses.length - healthy.length,
    latencies_s: healthy.flatMap(({ value }) => value ?? []),
  };
}

/** A stage's stress lines, divided into its checks. A stage that retries runs the check again. */
export function divideIntoChecks(lines: StressLine[]): StressLine[][] {
  const summed = divide(
    lines,
    (line, before) => isSummary(before) && (isResponse(line) || line.figure === 'requests'),
    isRetry,
  );
  return summed
    .flatMap((check) => {
      const countsThemAll = check.some(
        ({ figure, value }) => figure === 'requests' && value === requestsIn(check).count,
      );
      return countsThemAll
        ? [check]
        : divide(
            check,
            (line, before) => isResponse(line) && isRetry(before),
            () => false,
          );
    })
    .filter((check) => !check.every(isRetry));
}

function isRetry({ figure }: StressLine): boolean {
  return figure === 'retry';
}

function divide(
  lines: StressLine[],
  startsNew: (line: StressLine, before: StressLine) => boolean,
  isPassedOver: (line: StressLine) => boolean,
): StressLine[][] {
  const groups: StressLine[][] = [];
  let before: StressLine | undefined;
  for (const line of lines) {
    if (groups.length === 0 || (before !== undefined && startsNew(line, before))) groups.push([]);
    groups.at(-1)?.push(line);
    if (!isPassedOver(line)) before = line;
  }
  return groups;
}
