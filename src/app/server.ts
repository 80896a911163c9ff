import { StandardSchemaValidationPipe } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { DocumentBuilder, type OpenAPIObject, SwaggerModule } from '@nestjs/swagger';
import 'reflect-metadata';
import { StagewatchError } from '../core/model/errors.js';
import { VERSION } from '../core/model/version.js';
import { listed } from '../core/model/wording.js';
import { readBodies } from '../http/bodies.js';
import { type Followed, FOLLOWED } from '../ingest/sources/configured.js';
import { keepHeapSmall } from '../runtime/heap.js';
import type { Log } from '../runtime/log.js';
import { RUNTIME } from '../runtime/providers.js';
import type { Tracer } from '../runtime/tracing.js';
import { isRemote } from '../storage/open.js';
import { DEFAULT_DATA_DIR } from '../storage/settings.js';
import type { Store } from '../storage/store.js';
import { STORE } from '../storage/tokens.js';
import { type AccessSettings, checkAccess, refuseOpenAddress } from './access.js';
import { ErrorFilter } from './error.filter.js';
import { Listener } from './listener.js';
import { type Follow, RoleModule } from './roles.module.js';
import type { LoadedSettings } from './settings/load.js';

const UNTRACED = ['/healthz', '/readyz', '/metrics'];

/** Starts the service. Nest stops it, and ends the process, on SIGTERM or SIGINT. */
export async function runService(settings: LoadedSettings, follow: Follow): Promise<void> {
  refuseOpenAddress(settings);
  keepHeapSmall('service');
  const role = settings.read_only ? RoleModule.replica(settings) : RoleModule.writer(settings, follow);
  const adapter = new FastifyAdapter({ forceCloseConnections: true, routerOptions: { maxParamLength: 500 } });
  const options = { logger: false, abortOnError: false, bodyParser: false } as const;
  const app = await NestFactory.create<NestFastifyApplication>(role, adapter, options);
  const log = app.get<symbol, Log>(RUNTIME.log);
  setUpHttp(app, adapter, settings, log);
  // A request to a frozen store would keep the process alive. All that was read is in the journal by then.
  app.enableShutdownHooks(['SIGTERM', 'SIGINT'], { useProcessExit: true });
  await app.init().catch(async (error: unknown) => {
    await app.close();
    throw error;
  });
  greet(app, settings, log);
}

function setUpHttp(
  app: NestFastifyApplication,
  adapter: FastifyAdapter,
  settings: AccessSettings,
  log: Log,
): void {
  const tracer = app.get<symbol, Tracer | null>(RUNTIME.tracer);
  readBodies(adapter);
  // A guard would run only after the body had been read.
  adapter.getInstance().addHook('onRequest', ({ method, routeOptions, headers }, reply, done) => {
    reply.header('X-Content-Type-Options', 'nosniff');
    const request = { method, route: routeOptions.url, headers };
    const admit = (): void => {
      checkAccess(request, settings);
      done();
    };
    if (tracer === null || UNTRACED.includes(request.route ?? '')) admit();
    else {
      tracer.serve(request, (end) => {
        reply.raw.once('close', () => end(reply.statusCode));
        admit();
      });
    }
  });
  app.useGlobalFilters(new ErrorFilter(adapter, log));
  app.useGlobalPipes(
    new StandardSchemaValidationPipe({
      exceptionFactory: (issues) => {
        const faults = issues.map(({ path = [], message }) =>
          [...path.filter((step) => typeof step === 'string'), message].join(': '),
        );
        return new StagewatchError('bad_input', `${faults.join('; ')}.`);
      },
    }),
  );

  const about = new DocumentBuilder()
    .setTitle('stagewatch')
    .setDescription('Timelines from the logs of a model-deployment pipeline.')
    .setVersion(VERSION)
    .addBearerAuth({
      type: 'http',
      scheme: 'bearer',
      description: 'The read token for GET, and the write token for the rest',
    });
  // Few ask for it, and making it would be a sixth of the start.
  let document: OpenAPIObject | undefined;
  const options = { operationIdFactory: (_: string, method: string): string => method };
  adapter
    .getInstance()
    .get('/openapi.json', () => (document ??= SwaggerModule.createDocument(app, about.build(), options)));
}

function greet(app: NestFastifyApplication, settings: LoadedSettings, log: Log): void {
  const [{ url }, { location }] = [app.get(Listener), app.get<symbol, Store>(STORE)];
  const sources = settings.read_only ? null : app.get<symbol, Followed>(FOLLOWED).descriptions;
  const following = sources?.length
    ? `Following ${listed(sources)}`
    : 'Taking pushes only (to follow logs, give paths or --namespace)';
  const embedded = settings.data_dir === DEFAULT_DATA_DIR ? '' : ` --data-dir ${settings.data_dir}`;
  const store = isRemote(settings)
    ? ` --elasticsearch ${location} --index-prefix ${settings.index_prefix}`
    : embedded;
  log.info(
    { url },
    `Listening on ${url}. ${sources === null ? 'Answering from' : `${following}, and storing in`} ${location}.`,
  );
  log.info({}, `The page:    ${url}/`);
  log.info({}, `Submissions: ${url}/api/v1/submissions, or: npx stagewatch submissions${store}`);
  log.info({}, `A timeline:  ${url}/api/v1/submissions/ID/timeline, or: npx stagewatch timeline ID${store}`);
  log.info({}, `The API:     ${url}/openapi.json`);
}
