import { StandardSchemaValidationPipe } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import 'reflect-metadata';
import { codeOf, messageOf, StagewatchError } from '../core/model/errors.js';
import { VERSION } from '../core/model/version.js';
import { readBodies } from '../http/bodies.js';
import type { Log } from '../ingest/sources/source.js';
import { type AccessSettings, checkAccess } from './access.js';
import { ErrorFilter } from './error.filter.js';
import type { Service } from './parts.js';
import { AppModule } from './replica.module.js';

const UNTRACED = ['/healthz', '/readyz', '/metrics'];

export interface Server {
  url: string;
  close(): Promise<void>;
}

export async function startServer(
  service: Service,
  settings: AccessSettings & { port: number },
  log: Log,
): Promise<Server> {
  const { host, port } = settings;
  const adapter = new FastifyAdapter({ forceCloseConnections: true, routerOptions: { maxParamLength: 500 } });
  const app = await NestFactory.create<NestFastifyApplication>(AppModule.of(service), adapter, {
    logger: false,
    abortOnError: false,
    bodyParser: false,
  });
  readBodies(adapter);
  // A guard would run only after the body had been read.
  adapter.getInstance().addHook('onRequest', ({ method, routeOptions, headers }, reply, done) => {
    reply.header('X-Content-Type-Options', 'nosniff');
    const request = { method, route: routeOptions.url, headers };
    const admit = (): void => {
      checkAccess(request, settings);
      done();
    };
    if (service.tracer === null || UNTRACED.includes(request.route ?? '')) admit();
    else {
      service.tracer.serve(request, (end) => {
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
  const document = SwaggerModule.createDocument(app, about.build(), {
    operationIdFactory: (_, method) => method,
  });
  adapter.getInstance().get('/openapi.json', () => document);

  try {
    await app.listen(port, host);
  } catch (cause) {
    await app.close();
    const why = codeOf(cause) === 'EADDRINUSE' ? 'the port is in use' : messageOf(cause);
    throw new StagewatchError(
      'bad_input',
      `Cannot listen on ${host}:${port}: ${why}. Choose another with --port or --host.`,
      { cause },
    );
  }
  const url = await app.getUrl();
  return { url, close: () => app.close() };
}
