import { isDeepStrictEqual } from 'node:util';
import { probeOf } from '../core/model/alert-subjects.js';
import type { Alert } from '../core/model/alerts.js';
import { digestOf } from '../core/model/digest.js';
import { isProvisional } from '../core/model/observations.js';
import { recordVersion, traitsOf } from '../core/model/records.js';
import { SECOND } from '../core/model/units.js';
import type { AlertRecord } from '../storage/alert-records.js';
import { routingOf, type RuleSettings, settingsOf } from './rules/index.js';
import type { Condition } from './rules/rule.js';
import type { AlertSettings } from './settings.js';

export interface Policy {
  rules: RuleSettings;
  /** Older lines record their alerts and notify nobody. Below 0, no line notifies. */
  maxAgeMs: number;
  /** The address of the web UI, for links. */
  webUrl: () => string | null;
}

export function alertPolicy(settings: AlertSettings, webUrl: Policy['webUrl']): Policy {
  return { rules: settings.alert_rules, maxAgeMs: settings.alert_max_age_s * SECOND, webUrl };
}

export const WITHDRAWN = 'Later lines showed that this alert was mistaken.';
/** As it is stored today, and as format 1 stored it. */
const WITHDRAWALS = [WITHDRAWN, 'Later lines showed that it was not so.'];

/** An alert to store, and the notifications that it calls for, in order. */
export interface Change {
  record: AlertRecord;
  notifications: Alert[];
  /** The alert as it was, where its owner has changed and so other notifiers may have to be told. */
  rerouted?: Alert;
}

export function alertId({ rule, evidence }: Pick<Condition, 'rule' | 'evidence'>): string {
  return digestOf(`${rule}\n${evidence}`, 20);
}

/**
 * Pairs conditions with the alerts that already tell of them: first by evidence, which follows a line to another
 * submission, and then by subject, which recognises the same trouble in another stream.
 */
export function match(
  conditions: Condition[],
  known: AlertRecord[],
): Map<Condition, AlertRecord | undefined> {
  const unclaimed = new Map(known.map((record) => [record.id, record]));
  const pairs = new Map<Condition, AlertRecord | undefined>();
  const ids = new Set<string>();
  for (const condition of conditions) {
    const id = alertId(condition);
    if (ids.has(id)) continue;
    ids.add(id);
    pairs.set(condition, unclaimed.get(id));
    unclaimed.delete(id);
  }
  const place = (rule: string, key: string | null, subject: string): string => `${rule}\n${key}\n${subject}`;
  const bySubject = new Map(
    [...unclaimed.values()].map((record) => [
      place(record.name, holderOf(record), record.body.subject),
      record,
    ]),
  );
  for (const [condition, record] of pairs) {
    const key = keyOf({ ...condition, candidates: [] });
    const twin =
      record === undefined && key !== null
        ? bySubject.get(place(condition.rule, key, condition.subject))
        : undefined;
    // What began after that alert was over is another trouble, such as a second deployment's.
    const isLater = (condition.firstAt ?? 0) > Date.parse(twin?.body.resolved_at ?? '');
    if (twin !== undefined && !isLater) pairs.set(condition, twin);
  }
  return pairs;
}

/** The submission whose timeline has the alert's lines, even if they may be another's. */
export function holderOf({ submission, body }: AlertRecord): string | null {
  return body.submission ?? (namedIn(body).length > 0 ? (submission?.key ?? null) : null);
}

/** What a condition changes, if anything. A resolved alert never fires again, unless it was withdrawn in error. */
export function decide(
  condition: Condition,
  known: AlertRecord | undefined,
  policy: Policy,
  now: number,
): Change | null {
  const isBack =
    WITHDRAWALS.includes(known?.body.resolution ?? '') &&
    condition.candidates !== undefined &&
    condition.resolution === null;
  const before = isBack ? undefined : known?.body;
  if (
    before === undefined &&
    (condition.isFollowUp === true || !settingsOf(policy.rules, condition.rule).enabled)
  )
    return null;
  const isRecent = policy.maxAgeMs >= 0 && now - (condition.lastAt ?? now) <= policy.maxAgeMs;
  const firing =
    before === undefined
      ? opened(condition, !isRecent, policy, now)
      : updated(before, condition, policy, now);
  // An alert from old lines starts to notify when recent lines continue it.
  const isRevived =
    before?.historic === true &&
    before.state === 'firing' &&
    isRecent &&
    (condition.lastAt ?? 0) > Date.parse(before.last_at);
  if (isRevived) Object.assign(firing, { historic: false, last_at: iso(condition.lastAt ?? now) });

  const resolution = firing.state === 'resolved' ? null : (condition.resolution ?? lapseOf(firing, now));
  const alert = resolution === null ? firing : resolved(firing, resolution, now);
  const submission = condition.submission && traitsOf(condition.submission);
  if (isDeepStrictEqual(alert, before) && isDeepStrictEqual(submission, known?.submission)) return null;
  const isRerouted = before?.historic === false && alert.state === 'firing' && alert.owner !== before.owner;
  const mustNotify =
    before === undefined ||
    isRevived ||
    (condition.candidates !== undefined && hasNewSuspect(before, firing));
  const notifications = [...(mustNotify ? [firing] : []), ...(resolution === null ? [] : [alert])];
  return {
    record: recordOf(alert, submission, known, now),
    notifications: alert.historic ? [] : notifications,
    ...(isRerouted && { rerouted: before }),
  };
}

/** Whether the alert has gained a candidate, or now blames a different submission. Losing a candidate is not notified. */
function hasNewSuspect(before: Alert, after: Alert): boolean {
  const known = namedIn(before);
  if (before.state !== 'firing' || known.length === 0) return false;
  return after.submission === null
    ? after.candidates.some((key) => !known.includes(key))
    : after.submission !== before.submission;
}

/** Format 1 stored no candidates. */
function namedIn({ submission, candidates = [] }: Pick<Alert, 'submission'> & Partial<Alert>): string[] {
  return submission === null ? candidates : [submission];
}

export function resolve(known: AlertRecord, resolution: string, now: number): Change {
  const alert = resolved(known.body, resolution, now);
  return {
    record: recordOf(alert, known.submission, known, now),
    notifications: alert.historic ? [] : [alert],
  };
}

export function lapseOf({ expires_at }: Alert, now: number): string | null {
  return expires_at !== null && Date.parse(expires_at) <= now
    ? 'It expired, because no newer line reported the problem.'
    : null;
}

function opened(condition: Condition, historic: boolean, policy: Policy, now: number): Alert {
  const { rule, subject, stage, summary, lines, firstAt, lastAt } = condition;
  const [id, key, { severity, cause, owner }] = [
    alertId(condition),
    keyOf(condition),
    causeOf(condition, policy),
  ];
  return {
    id,
    rule,
    state: 'firing',
    severity,
    submission: key,
    candidates: condition.candidates ?? [],
    stage,
    subject,
    summary,
    cause,
    owner,
    lines,
    url: linkTo(key, subject, policy),
    fired_at: iso(firstAt ?? now),
    last_at: iso(lastAt ?? now),
    expires_at: expiryOf(condition, lastAt ?? now),
    resolved_at: null,
    resolution: null,
    historic,
    labels: {
      alertname: rule,
      alert_id: id,
      severity,
      ...(key !== null && { submission: key }),
      ...(stage !== null && { stage }),
      ...(cause !== null && owner !== null && { cause, owner }),
    },
  };
}

function updated(before: Alert, condition: Condition, policy: Policy, now: number): Alert {
  const { subject, stage, summary, lines } = condition;
  const key = keyOf(condition);
  const moved = {
    ...before,
    subject,
    submission: key,
    candidates: condition.candidates ?? [],
    url: key === before.submission ? before.url : linkTo(key, subject, policy),
  };
  const cause = condition.failure?.cause ?? null;
  const isSame =
    summary === before.summary && isDeepStrictEqual(lines, before.lines) && cause === before.cause;
  // Once a retry succeeds its errors leave the timeline, but they are still why this alert fired.
  const isForgotten =
    condition.resolution !== null && cause === 'unknown' && (before.cause ?? cause) !== cause;
  if (summary === '' || isSame || isForgotten) return moved;
  const lastAt = Math.max(Date.parse(before.last_at), condition.lastAt ?? now);
  const learned =
    cause === before.cause && condition.failure?.owner === (before.owner ?? undefined)
      ? {}
      : causeOf(condition, policy);
  const timing = before.state === 'firing' && {
    last_at: iso(lastAt),
    expires_at: expiryOf(condition, lastAt),
  };
  return { ...moved, stage, summary, ...learned, lines, ...timing };
}

function causeOf(
  { rule, failure }: Condition,
  { rules }: Policy,
): Pick<Alert, 'cause' | 'owner' | 'severity'> {
  const { cause = null, owner = null } = failure ?? {};
  return { cause, owner, severity: routingOf(rules, rule, owner).severity };
}

function resolved(alert: Alert, resolution: string, now: number): Alert {
  const at = Math.min(now, Date.parse(alert.expires_at ?? '') || now);
  return { ...alert, state: 'resolved', resolved_at: iso(at), resolution };
}

function recordOf(
  alert: Alert,
  submission: AlertRecord['submission'],
  known: AlertRecord | undefined,
  now: number,
): AlertRecord {
  const { id, rule, state, fired_at, summary } = alert;
  const version = Math.max(recordVersion(state === 'resolved', now), (known?.version ?? 0) + 1);
  return { kind: 'alert', id, version, time: fired_at, name: rule, state, submission, summary, body: alert };
}

function keyOf({ submission, candidates = [] }: Condition): string | null {
  return submission === null || candidates.length > 0 || isProvisional(submission.key)
    ? null
    : submission.key;
}

function expiryOf({ expiry }: Condition, lastAt: number): string | null {
  return expiry && iso('at' in expiry ? expiry.at : lastAt + expiry.afterMs);
}

function linkTo(key: string | null, subject: string, { webUrl }: Policy): string | null {
  const [base, probe] = [webUrl(), probeOf({ subject })];
  if (key !== null) return base && `${base}/#/submissions/${encodeURIComponent(key)}`;
  return base && `${base}/#/${probe === null ? 'alerts' : `probes/${probe}`}`;
}

/** A wild time in a log must not stop its alert. */
function iso(epochMs: number): string {
  return new Date(Math.max(0, Math.min(epochMs, 253_402_300_799_000))).toISOString();
}
