import { readFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { eventually } from '../support/processes.js';
import { launchChromium } from './chromium.js';

const AXE = readFileSync('node_modules/axe-core/axe.min.js', 'utf8');

const PATIENCE_MS = 20_000;

let browser;
const contexts = [];
const faults = [];

beforeAll(async () => {
  browser = await launchChromium();
});
afterEach(async () => {
  await Promise.all(contexts.splice(0).map((context) => context.close()));
  expect(faults.splice(0)).toEqual([]);
});
afterAll(() => browser?.close());

/** A fresh tab. Its test fails if the page throws, breaks its own policy, or asks for anything from elsewhere. */
export async function visit(base, hash = '', options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  contexts.push(context);
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on(
    'console',
    (message) => /Content Security|Trusted/i.test(message.text()) && faults.push(message.text()),
  );
  page.on('request', (request) => request.url().startsWith(`${base}/`) || faults.push(request.url()));
  await page.goto(`${base}/#/${hash}`);
  return page;
}

/** Waits until the element's text has `text`. */
export function shows(locator, text) {
  return eventually(
    async () => expect((await locator.allTextContents()).join('\n')).toMatch(text),
    PATIENCE_MS,
  );
}

/** Waits until the element is in the window, and not hidden by a list that scrolls. */
export function isInSight(locator) {
  const isSeen = (element) =>
    new Promise((resolve) =>
      new IntersectionObserver(([{ intersectionRatio }]) => resolve(intersectionRatio > 0.9)).observe(
        element,
      ),
    );
  return eventually(async () => expect(await locator.evaluate(isSeen)).toBe(true), PATIENCE_MS);
}

export function stageRow(page, name) {
  return page.locator('button.stage').filter({ has: page.getByText(name, { exact: true }) });
}

export function card(page, title) {
  return page.locator('.card').filter({ has: page.getByRole('heading', { name: title, exact: true }) });
}

/** What axe finds wrong, and whether the page is wider than its window. */
export async function barriersIn(page) {
  await page.waitForFunction(
    () => document.querySelector('h1') && !document.querySelector('[aria-busy=true]'),
  );
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(AXE);
  return page.evaluate(async () => {
    await Promise.allSettled(document.getAnimations().map(({ finished }) => finished));
    const { violations } = await window.axe.run({ preload: false, resultTypes: ['violations'] });
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html}: ${failureSummary}`),
    );
    return document.documentElement.scrollWidth > innerWidth ? [...found, 'It scrolls sideways.'] : found;
  });
}
