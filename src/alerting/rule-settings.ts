import { z } from 'zod';
import { type RuleName, SEVERITIES } from '../core/model/alerts.js';

const HOUR_S = 3600;
// A template or a spreadsheet may have put quotes around any value.
const number = z.coerce.number('expected a number');
const above0 = number.positive('expected a number above 0');
const count = number.int('expected a whole number').min(1, 'expected 1 or more');
const factor = number.gt(1, 'expected a number above 1');

type Severity = (typeof SEVERITIES)[number];

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- zod infers it from the shape
function rule<Shape extends z.ZodRawShape>(severity: Severity, thresholds: Shape) {
  const schema = z.strictObject({
    enabled: z.union([z.boolean(), z.stringbool()], 'expected true or false').default(true),
    severity: z.enum(SEVERITIES).default(severity),
    /** The names of the notifiers that are told; all of them if it is left out. */
    notify: z.array(z.string()).optional(),
    ...thresholds,
  });
  return schema.prefault({} as z.input<typeof schema>);
}

const resolveAfter = (seconds: number): z.ZodDefault<typeof above0> => above0.default(seconds);

export const ruleSettingsSchema = z.strictObject({
  failed_requests: rule('critical', {
    failures: count.default(5),
    within_s: above0.default(300),
    quiet_s: above0.default(900),
    resolve_after_s: resolveAfter(6 * HOUR_S),
  }),
  stage_failed: rule('critical', { resolve_after_s: resolveAfter(6 * HOUR_S) }),
  stage_slow: rule('warning', {
    factor: factor.default(3),
    margin_s: number.min(0).default(60),
    least_history: count.default(10),
  }),
  latency_regression: rule('warning', {
    factor: factor.default(2),
    least_history: count.default(10),
    resolve_after_s: resolveAfter(6 * HOUR_S),
  }),
  retry_storm: rule('warning', { retries: count.default(10), resolve_after_s: resolveAfter(6 * HOUR_S) }),
  license_expiring: rule('warning', { days: above0.default(14) }),
  gpu_fault: rule('critical', { resolve_after_s: resolveAfter(6 * HOUR_S) }),
  gap: rule('warning', { resolve_after_s: resolveAfter(HOUR_S) }),
  backlog: rule('warning', { for_s: above0.default(300), share: above0.max(1).default(0.5) }),
  unknown_lines: rule('warning', {
    window_s: above0.default(300),
    least_lines: count.default(100),
    jump: above0.max(1).default(0.25),
  }),
  no_input: rule('warning', { for_s: above0.default(600) }),
} satisfies Record<RuleName, z.ZodType>);

export type RuleSettings = z.infer<typeof ruleSettingsSchema>;
