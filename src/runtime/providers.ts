import { setMaxListeners } from 'node:events';
import type { FactoryProvider } from '@nestjs/common';
import { messageOf } from '../core/model/errors.js';
import { SECOND } from '../core/model/units.js';
import { Changes } from './changes.js';
import type { Clock } from './clock.js';
import type { Log } from './log.js';
import type { Tracer } from './tracing.js';
import { finishesWithin } from './waiting.js';

// Features are plain classes, so that the one-shot commands use them without loading Nest. These helpers make them providers.

/** Names a provider, and carries the type of its value. */
export type Token<Value> = (abstract new (...args: never[]) => Value) | NamedToken<Value>;
type NamedToken<Value> = symbol & { type?: [Value] };
type Tokens<Needs> = { [Name in keyof Needs]: Token<Needs[Name]> };

/** Something that works in the background until it is stopped. */
export interface Task {
  run(stop: AbortSignal): Promise<void>;
}

export function token<Value>(name: string): NamedToken<Value> {
  return Symbol(name);
}

/** All settings. Each feature declares the type of those that it reads. */
export const SETTINGS = token<never>('settings');

/** What every provider may ask for. */
export const RUNTIME = {
  settings: SETTINGS,
  clock: token<Clock>('clock'),
  log: token<Log>('log'),
  tracer: token<Tracer | null>('tracer'),
  /** The web UI's address for links; null until the service listens. */
  webUrl: token<() => string | null>('web address'),
  changes: Changes,
};

/** A provider whose factory gets its needs by name, with their types checked. */
export function provide<Value, Needs>(
  name: Token<Value>,
  needs: Tokens<Needs>,
  make: (needs: Needs) => NoInfer<Value> | Promise<NoInfer<Value>>,
): FactoryProvider {
  return {
    provide: name,
    inject: Object.values(needs),
    useFactory: (...values: unknown[]) =>
      make(Object.fromEntries(Object.keys(needs).map((key, at) => [key, values[at]])) as Needs),
  };
}

/** A provider of a class whose constructor takes its needs as one object. */
export function provideClass<Needs>(
  Class: new (needs: Needs) => object,
  needs: Tokens<NoInfer<Needs>> & Record<string, unknown>,
): FactoryProvider {
  return provide<object, Needs>(Class, needs, (values) => new Class(values));
}

/** Runs a task from the service's start to its stop. The stop waits for it for up to `graceMs`. */
export function inBackground(name: Token<Task | null>, graceMs: number = SECOND): FactoryProvider {
  return provide(token<object>('background task'), { ...RUNTIME, task: name }, ({ task, clock, log }) => {
    const stopping = new AbortController();
    setMaxListeners(0, stopping.signal);
    let running: Promise<void> | undefined;
    return {
      onApplicationBootstrap(): void {
        running = task?.run(stopping.signal).catch((error: unknown) => {
          log.error({ err: error }, `A background task has stopped: ${messageOf(error)}`);
        });
      },
      async beforeApplicationShutdown(): Promise<void> {
        stopping.abort();
        if (running !== undefined) await finishesWithin(clock, graceMs, running);
      },
    };
  });
}
