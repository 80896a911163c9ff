import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { markdownTable } from '../../scripts/markdown.js';
import { percentile } from '../../src/core/stats/percentiles.js';
import { asPage, simulate } from '../../src/simulator/pipeline.js';
import { launchChromium } from '../browser/chromium.js';
import { startService } from '../support/service.js';
import { milliseconds, written } from './measuring.js';

const [SUBMISSIONS, VISITS] = [6500, 15];
/** When each of these is first on the screen. */
const MARKS = { waterfall: '.run .bar', history: '.run .spread', charts: 'canvas[width]' };

function fill(folder) {
  const { lives } = simulate({
    seed: 1,
    submissions: SUBMISSIONS,
    atOnce: 0.5,
    start: Date.now() - 50 * 86_400_000,
  });
  const pages = written(
    join(folder, 'pages.txt'),
    lives.map((life) => asPage(life, Infinity, true)),
  );
  execFileSync(process.execPath, ['bin/stagewatch.js', 'ingest', pages, '--data-dir', folder], {
    stdio: 'ignore',
  });
  const profiled = lives.filter(({ lines }) => lines.some(({ text }) => text.includes('MKMLProfilerRunner')));
  return Array.from(
    { length: VISITS },
    (_, at) => profiled[Math.floor((at * profiled.length) / VISITS)].model.key,
  );
}

/** Runs in the page. A timer set in an animation frame fires once that frame has been painted. */
function noteMarks(marks) {
  window.drawnAt = {};
  new MutationObserver(() => {
    for (const [name, selector] of Object.entries(marks))
      if (document.querySelector(selector) !== null)
        requestAnimationFrame(() => setTimeout(() => (window.drawnAt[name] ??= performance.now())));
  }).observe(document, { subtree: true, childList: true, attributeFilter: ['width'] });
}

async function visit(browser, url, key) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 850 } });
  await page.addInitScript(noteMarks, MARKS);
  await page.goto(`${url}/#/submissions/${key}`);
  await page.waitForFunction((names) => names.every((name) => name in window.drawnAt), Object.keys(MARKS), {
    polling: 200,
  });
  const drawn = await page.evaluate(() => window.drawnAt);
  await page.close();

  const bare = await browser.newPage();
  await bare.goto(`${url}/api/v1/submissions/${key}/timeline`);
  const json = await bare.evaluate(
    () => performance.getEntriesByType('navigation')[0].domContentLoadedEventEnd,
  );
  await bare.close();
  return { ...drawn, json };
}

export async function pageSection() {
  const folder = mkdtempSync(join(tmpdir(), 'stagewatch-bench-'));
  const keys = fill(folder);
  const [service, browser] = await Promise.all([startService(['--data-dir', folder]), launchChromium()]);
  const [, url] = /Listening on (\S+\d)/.exec(service.log());
  const visits = [];
  for (const key of keys) visits.push(await visit(browser, url, key));
  const version = browser.version().split('.')[0];
  await Promise.all([browser.close(), service.child.end()]);
  rmSync(folder, { recursive: true });

  const row = (name, mark) => [
    name,
    ...[50, 100].map((percent) =>
      milliseconds(
        percentile(
          visits.map((each) => each[mark]),
          percent,
        ),
      ),
    ),
  ];
  const kilobytes = (pattern) => {
    const files = readdirSync('dist/page').filter((file) => pattern.test(file));
    return (files.reduce((sum, file) => sum + statSync(join('dist/page', file)).size, 0) / 1000).toFixed(0);
  };
  const table = markdownTable([
    ['From following a link until', 'Median', 'Slowest'],
    row('The findings and the waterfall are painted', 'waterfall'),
    row("Each stage's history is too", 'history'),
    row('The charts are too', 'charts'),
    row("The timeline's bare JSON is loaded, in place of the page", 'json'),
  ]);
  return `## The page

${VISITS} timelines, from a new service whose embedded store holds ${SUBMISSIONS.toLocaleString('en')} simulated submissions with their events. Each is opened in a new
profile of headless Chromium ${version}, with an empty cache and no GPU, on the same machine.

${table}

The scripts are ${kilobytes(/\.js\.gz$/)} kB gzipped. A timeline waits for ${kilobytes(/^main.*\.js\.gz$/)} kB of that; the rest is Chart.js.
`;
}
