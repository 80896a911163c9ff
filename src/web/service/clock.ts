import { useEffect, useState } from 'preact/hooks';
import { SECOND } from '../../core/model/units.js';

/** The Date header is good to a second, and an answer takes time to arrive. */
const LEAST_SKEW_MS = 10 * SECOND;
let skewMs = 0;

/** A running stage's age is by the service's clock, whatever this device's says. */
export function setClock(dateHeader: string | null): void {
  const skew = Date.parse(dateHeader ?? '') - Date.now();
  skewMs = Math.abs(skew) > LEAST_SKEW_MS ? skew : 0;
}

/** The time, and a new render every `everyMs` unless that is null. */
export function useNow(everyMs: number | null): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = everyMs === null ? undefined : setInterval(() => setTicks((ticks) => ticks + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now() + skewMs;
}
