import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../core/model/errors.js';
import { MINUTE } from '../../core/model/units.js';
import type { Topic } from '../../query/insight-schemas.js';
import { type Parameters, queryOf } from '../route.js';
import { ApiError, get } from './api.js';
import { news } from './live.js';
import { allowAsking } from './tokens.js';

export interface Answer<Value> {
  /** The latest that arrived. It stays while a newer is on its way, and when asking again fails. */
  value: Value | undefined;
  error: ApiError | undefined;
  /** The value answers an earlier question. */
  isStale: boolean;
  reload: () => void;
}

export interface Refresh {
  on?: Topic;
  everyMs?: number;
  /** The pause between polls grows with the last answer's time, so that an open tab cannot keep a large store busy. */
  isCostly?: boolean;
}

const USUAL_REFRESH_MS = MINUTE;
const RETRY_MS = 5000;
const PAUSE_FACTOR = 10;
/** Longer than a double click, or than Enter pressed twice. */
const REPEAT_MS = 800;

/** Loads whenever `question` changes, and again on news. One request is under way at a time. */
export function useAnswer<Value>(
  question: string,
  load: (signal: AbortSignal) => Promise<Value>,
  { on, everyMs = USUAL_REFRESH_MS, isCostly = false }: Refresh = {},
): Answer<Value> {
  const [state, setState] = useState<{ question?: string; value?: Value; error?: ApiError }>({});
  const ask = useRef<() => void>(() => undefined);
  const nextPoll = useRef(0);

  useLayoutEffect(() => {
    const stop = new AbortController();
    let running: Promise<void> | null = null;
    let isQueued = false;
    const round = async (): Promise<void> => {
      const started = performance.now();
      nextPoll.current = Infinity;
      const outcome = await load(stop.signal).then(
        (value) => ({ value }),
        (error: unknown) => ({
          error: error instanceof ApiError ? error : new ApiError(messageOf(error), null),
        }),
      );
      if (stop.signal.aborted) return;
      const pauseMs = Math.min(USUAL_REFRESH_MS, PAUSE_FACTOR * (performance.now() - started));
      nextPoll.current = 'error' in outcome || !isCostly ? 0 : performance.now() + pauseMs;
      setState((before) => ({
        ...(before.question === question && { value: before.value }),
        ...outcome,
        question,
      }));
      running = isQueued ? round() : null;
      isQueued = false;
    };
    ask.current = () => {
      isQueued = running !== null;
      running ??= round();
    };
    ask.current();
    return () => stop.abort();
  }, [question]);

  const periodMs = state.error === undefined ? everyMs : Math.min(everyMs, RETRY_MS);
  useEffect(() => {
    const timer = setInterval(
      () => !document.hidden && performance.now() >= nextPoll.current && ask.current(),
      periodMs,
    );
    return () => clearInterval(timer);
  }, [periodMs]);
  useEffect(() => news.listen((topic) => topic === on && ask.current()), [on]);

  const isStale = state.question !== question;
  const reload = (): void => {
    allowAsking();
    ask.current();
  };
  return { value: state.value, error: isStale ? undefined : state.error, isStale, reload };
}

export function useApi<Value>(path: string, parameters: Parameters = {}, refresh?: Refresh): Answer<Value> {
  return useAnswer(path + queryOf(parameters), (signal) => get<Value>(path, parameters, signal), refresh);
}

export interface Action {
  isBusy: boolean;
  error: string | null;
  run: (work: () => Promise<void>) => void;
}

/** Something that a person sets off, and how it is going. It stays busy for a moment, so that it is not sent twice. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ isBusy: false, error: null });
  // A listener may hold `run` from an earlier render, whose state is out of date.
  const isBusy = useRef(false);
  const report = (isWorking: boolean, error: string | null = null): void => {
    isBusy.current = isWorking;
    setState({ isBusy: isWorking, error });
  };
  const run = (work: () => Promise<void>): void => {
    if (isBusy.current) return;
    report(true);
    Promise.all([work(), new Promise((resolve) => setTimeout(resolve, REPEAT_MS))]).then(
      () => report(false),
      (error: unknown) => report(false, messageOf(error)),
    );
  };
  return { ...state, run };
}
