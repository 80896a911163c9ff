import type { OnApplicationBootstrap } from '@nestjs/common';
import type { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import { codeOf, messageOf, StagewatchError } from '../core/model/errors.js';
import type { Settings } from './settings/schema.js';

/** Opens the port before any other part starts, so that a service that cannot listen has read nothing. */
export class Listener implements OnApplicationBootstrap {
  /** Null until it listens. */
  url: string | null = null;

  constructor(
    private readonly adapterHost: HttpAdapterHost,
    private readonly settings: Pick<Settings, 'host' | 'port'>,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { host, port } = this.settings;
    try {
      this.url = await (this.adapterHost.httpAdapter as FastifyAdapter).getInstance().listen({ host, port });
    } catch (cause) {
      const why = codeOf(cause) === 'EADDRINUSE' ? 'the port is in use' : messageOf(cause);
      throw new StagewatchError(
        'bad_input',
        `Cannot listen on ${host}:${port}: ${why}. Choose another with --port or --host.`,
        { cause },
      );
    }
  }
}
