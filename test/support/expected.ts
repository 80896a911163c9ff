import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';

/** The logs in a folder that have an `.expected.json` in another. */
export function goldenCases(logs, expectations = logs) {
  return readdirSync(expectations)
    .filter((file) => file.endsWith('.expected.json'))
    .map((file) => {
      const name = file.replace('.expected.json', '');
      const path = join(
        logs,
        readdirSync(logs).find((log) => log === `${name}.txt` || log === `${name}.json`),
      );
      const expected = JSON.parse(readFileSync(join(expectations, file), 'utf8'));
      return {
        name,
        path,
        expected,
        id: expected.submission.id,
        isPage: path.endsWith('.txt'),
        text: readFileSync(path, 'utf8'),
      };
    });
}

export const EXAMPLES = goldenCases('examples', 'test/golden');

export function example(name) {
  return EXAMPLES.find((each) => each.name === name);
}

/** A page's log, without its title, header and footer. */
export function logOf(page) {
  return page
    .slice(page.indexOf('Resubmit model') + 'Resubmit model'.length)
    .replace(/\nChatRequest[^]*/, '')
    .trim();
}

/** What is expected of a page's log alone, or of a copy that has times. */
export function adapted(expected, { header = true, observed = false }) {
  const copy = JSON.parse(JSON.stringify(expected), (key, value) =>
    key === 'time_source' && observed ? 'observed' : value,
  );
  return header ? copy : { ...copy, profiles: [], submission: { ...copy.submission, metadata: {} } };
}

/** A timeline may have more keys and more steps than expected. Runs match by kind. */
export function expectTimeline(actual, expected) {
  const byKind = (runs) => runs.toSorted((a, b) => a.kind.localeCompare(b.kind));
  const wanted = byKind(expected.runs);
  const runs = byKind(actual.runs).map((run, at) => ({
    ...run,
    stages: run.stages.map((stage, index) => {
      const names = wanted[at]?.stages[index]?.steps?.map((step) => step.name) ?? [];
      return { ...stage, steps: names.flatMap((name) => stage.steps.filter((step) => step.name === name)) };
    }),
  }));
  const rounded = (value) =>
    JSON.parse(JSON.stringify(value), (_, each) =>
      typeof each === 'number' ? Number(each.toPrecision(12)) : each,
    );
  expect(rounded({ ...actual, runs })).toMatchObject(rounded({ ...expected, runs: wanted }));
}
