// The part of alerts.ts that runs beside the search server. Prints its figures as JSON.
import { once } from 'node:events';
import { appendFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { percentile } from '../../src/core/stats/percentiles.js';
import { Random } from '../../src/simulator/random.js';
import { failingCheck } from '../support/scripts.js';
import { launch, startService } from '../support/service.js';
import { inFolder } from './measuring.js';

const FAILURES = Number(process.argv[2]);
const random = new Random(1);
const hook = createServer(async (request, response) => {
  hook.emit(`alert ${(await json(request)).submission}`);
  response.end();
});
await once(hook.listen(0, '127.0.0.1'), 'listening');

async function measure(folder, store, args) {
  const path = join(folder, 'pipeline.log');
  writeFileSync(path, '');
  const service = await startService(
    [
      path,
      '--data-dir',
      join(folder, 'data'),
      '--alert-webhook',
      `http://127.0.0.1:${hook.address().port}`,
      ...args,
    ],
    { STAGEWATCH_ALERT_FLOOD_LIMIT: String(FAILURES) },
  );
  const tail = launch('tail', ['-F', path]);
  const [own, peer] = [[], []];
  for (let at = 0; at < FAILURES; at++) {
    // So that the lines do not keep step with the service's polling.
    await sleep(random.between(500, 1500));
    const began = performance.now();
    const msUntil = (emitter, event) =>
      once(emitter, event, { signal: AbortSignal.timeout(30_000) }).then(() => performance.now() - began);
    const arrivals = [msUntil(hook, `alert bench-v${at}`), msUntil(tail.stdout, 'data')];
    appendFileSync(path, `${failingCheck(`bench-v${at}`)}Pipeline stage StressChecker completed in 22.00s\n`);
    const [alerted, printed] = await Promise.all(arrivals);
    own.push(alerted);
    peer.push(printed);
  }
  await Promise.all([service.child.end(), tail.end()]);
  return { store, times: [own, peer].flatMap((times) => [50, 100].map((rank) => percentile(times, rank))) };
}

const rows = [
  await inFolder((folder) => measure(folder, 'Embedded', [])),
  await inFolder((folder) =>
    measure(folder, 'OpenSearch', ['--elasticsearch', process.env.ELASTICSEARCH_URL]),
  ),
];
hook.close();
console.log(JSON.stringify(rows));
