import * as z from 'zod';
import { SEVERITIES } from '../../core/model/alerts.js';
import { type Owner, OWNERS } from '../../core/model/causes.js';
import { SECOND } from '../../core/model/units.js';
import { backlog } from './backlog.js';
import { explained } from './causes.js';
import { failedRequests } from './failed-requests.js';
import { gap } from './gap.js';
import { gpuFault } from './gpu-fault.js';
import { incident } from './incident.js';
import { latencyRegression } from './latency-regression.js';
import { licenseExpiring } from './license-expiring.js';
import { noInput } from './no-input.js';
import { retryStorm } from './retry-storm.js';
import type { Condition, Rule, Watched } from './rule.js';
import { sourceStopped } from './source-stopped.js';
import { stageFailed } from './stage-failed.js';
import { stageSlow } from './stage-slow.js';
import { unknownLines } from './unknown-lines.js';

export const RULES: Rule[] = [
  explained(failedRequests),
  stageFailed,
  stageSlow,
  incident,
  latencyRegression,
  retryStorm,
  licenseExpiring,
  gpuFault,
  gap,
  backlog,
  unknownLines,
  noInput,
  sourceStopped,
];

export const ruleName = z.enum(RULES.map(({ name }) => name));

const routing = z.strictObject({
  severity: z.enum(SEVERITIES),
  /** The names of the notifiers that are told; all of them if it is left out. */
  notify: z.array(z.string()).optional(),
});

const commonSettings = routing.extend({
  enabled: z.union([z.boolean(), z.stringbool()], 'expected true or false').default(true),
  /** Takes the place of the rule's own routing, for the failures that one party can mend. */
  by_owner: z.partialRecord(z.enum(OWNERS), routing.partial()).optional(),
});

/** By each rule's name: the settings that all rules have, and its own thresholds. */
export type RuleSettings = Record<string, z.infer<typeof commonSettings> & Record<string, unknown>>;

export const ruleSettingsSchema: z.ZodType<RuleSettings, object> = z.strictObject(
  Object.fromEntries(
    RULES.map(({ name, severity, thresholds }) => [
      name,
      commonSettings
        .extend({ severity: commonSettings.shape.severity.default(severity), ...thresholds })
        .prefault({}),
    ]),
  ),
);

/** A test alert has no rule, and goes to every notifier. */
export function settingsOf(settings: RuleSettings, rule: string): RuleSettings[string] {
  return settings[rule] ?? { enabled: true, severity: 'info' };
}

export function routingOf(
  settings: RuleSettings,
  rule: string,
  owner: string | null | undefined,
): z.infer<typeof routing> {
  const { severity, notify, by_owner } = settingsOf(settings, rule);
  const own = by_owner?.[owner as Owner];
  return { severity: own?.severity ?? severity, notify: own?.notify ?? notify };
}

export function ruleNamed(name: string): Rule | undefined {
  return RULES.find((rule) => rule.name === name);
}

/** What the rules that watch one kind of thing find in it. */
export function conditionsOf<What extends keyof Watched>(
  what: What,
  watched: Watched[What],
  settings: RuleSettings,
): Condition[] {
  const submission = 'timeline' in watched ? watched.timeline.submission : null;
  return RULES.filter(({ watches }) => watches === what).flatMap((rule) => {
    const thresholds = settingsOf(settings, rule.name);
    const { resolve_after_s } = thresholds;
    const expiry = typeof resolve_after_s === 'number' ? { afterMs: resolve_after_s * SECOND } : null;
    const defaults = {
      submission,
      stage: null,
      lines: [],
      firstAt: null,
      lastAt: null,
      expiry,
      resolution: null,
    };
    return rule
      .check(watched, thresholds)
      .map((trouble) => ({ ...defaults, rule: rule.name, subject: trouble.evidence, ...trouble }));
  });
}
