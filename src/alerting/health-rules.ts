import type { RuleName } from '../core/model/alerts.js';
import type { Quote } from '../core/model/observations.js';
import type { SubmissionTraits } from '../core/model/records.js';
import { counted, spokenBytes } from '../core/model/wording.js';
import type { Status } from '../health/status.js';
import type { RuleSettings } from './rule-settings.js';
import type { Condition } from './rules/rule.js';

// Alerts about the service itself.

/** Something that is wrong now. It is an alert once it has been so for `forMs`, and resolves when it no longer is. */
export interface Ailment {
  rule: RuleName;
  subject: string;
  summary: string;
  forMs: number;
  lines?: Quote[];
}

export const HEALTH_RULES: RuleName[] = ['backlog', 'unknown_lines', 'no_input'];

export interface LineCounts {
  lines: number;
  unknown: number;
}

export interface UnknownTrend {
  recent: LineCounts;
  earlier: LineCounts;
  examples: Quote[];
}

export function ailmentsOf(
  { store, journal, sources }: Status,
  trend: UnknownTrend,
  rules: RuleSettings,
): Ailment[] {
  const ailments: Ailment[] = [];
  const add = (rule: RuleName, subject: string, for_s: number, summary: string, lines?: Quote[]): number =>
    ailments.push({ rule, subject, summary, forMs: for_s * 1000, ...(lines && { lines }) });

  if (store.trouble !== null)
    add('backlog', 'store', rules.backlog.for_s, `Lines wait in the journal. ${store.trouble}`);
  if (journal !== null) {
    const { trouble, backlog_bytes, limit_bytes, refused } = journal;
    if (trouble !== null) add('backlog', 'journal', 0, `Reading has stopped. ${trouble}`);
    if (backlog_bytes >= limit_bytes * rules.backlog.share)
      add(
        'backlog',
        'size',
        0,
        `The journal has used over ${Math.round(rules.backlog.share * 100)}% of its ${spokenBytes(limit_bytes)}.`,
      );
    if (refused > 0)
      add('backlog', 'refused', 0, 'The store has refused records. `stagewatch refused` lists them.');
  }
  for (const { description, matched, trouble } of sources) {
    if (trouble !== null || matched === 0)
      add('no_input', description, rules.no_input.for_s, trouble ?? `Nothing matches ${description}.`);
  }

  const { least_lines, jump } = rules.unknown_lines;
  const share = ({ lines, unknown }: LineCounts): number => unknown / lines;
  const percent = (counts: LineCounts): string => `${Math.round(share(counts) * 100)}%`;
  const { recent, earlier, examples } = trend;
  if (
    recent.unknown >= least_lines &&
    earlier.lines >= least_lines &&
    share(recent) >= share(earlier) + jump
  ) {
    const summary = `${percent(recent)} of the last ${counted(recent.lines, 'line')} are unknown, against ${percent(earlier)} before. \`stagewatch grammar unknown\` groups them.`;
    add('unknown_lines', 'share', 0, summary, examples);
  }
  return ailments;
}

export function conditionOf({ rule, subject, summary, lines = [] }: Ailment, since: number): Condition {
  const about = {
    submission: null,
    stage: null,
    firstAt: since,
    lastAt: null,
    expiry: null,
    resolution: null,
  };
  return { ...about, rule, evidence: `${subject}\n${since}`, subject, summary, lines };
}

export function gapCondition(
  gap: Quote,
  submission: SubmissionTraits | null,
  rules: RuleSettings,
): Condition {
  return {
    rule: 'gap',
    evidence: gap.event,
    subject: gap.event,
    submission,
    stage: null,
    summary: gap.text,
    lines: [gap],
    firstAt: null,
    lastAt: null,
    expiry: { afterMs: rules.gap.resolve_after_s * 1000 },
    resolution: null,
  };
}
