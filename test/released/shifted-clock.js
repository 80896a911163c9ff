// Loaded with `node --import`. It moves the process's calendar by CLOCK_SHIFT_MS, so that a frozen store never ages.

const shiftMs = Number(process.env.CLOCK_SHIFT_MS);
const now = Date.now;

Date.now = () => now() + shiftMs;
globalThis.Date = new Proxy(Date, {
  construct: (target, values) => new target(...(values.length === 0 ? [Date.now()] : values)),
});
Object.defineProperty(performance, 'timeOrigin', { value: performance.timeOrigin + shiftMs });
