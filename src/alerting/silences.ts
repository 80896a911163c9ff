import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import type { Silence } from '../core/model/alerts.js';
import { StagewatchError } from '../core/model/errors.js';
import { keysMeantBy } from '../core/model/names.js';
import { batchWith } from '../core/model/observations.js';
import { recordVersion, type StoredRecord } from '../core/model/records.js';
import { spanOf } from '../query/index.js';
import type { Clock } from '../runtime/clock.js';
import type { Store } from '../storage/store.js';
import { ruleName } from './rules/index.js';

const MOST_LISTED = 5000;

export const silenceRequest = z.strictObject({
  rule: ruleName.nullish(),
  submission: z.string().trim().min(1).max(500).nullish().describe('By any spelling of its name'),
  for: z
    .string('expected a span such as 30m, 2h or 7d')
    .refine((text) => (spanOf(text) ?? 0) > 0, 'expected a span such as 30m, 2h or 7d')
    .describe('How long, such as 30m, 2h or 7d'),
  comment: z.string().max(1000).nullish(),
});

export type SilenceRequest = z.infer<typeof silenceRequest>;

/** Silences are written straight to the store, where every writer looks before it notifies. */
export class Silences {
  constructor(private readonly context: { store: Store; clock: Clock }) {}

  async inForce(): Promise<Silence[]> {
    const records = await this.context.store.records<Silence>(
      'silence',
      { state: 'active' },
      { limit: MOST_LISTED },
    );
    return records
      .map(({ body }) => body)
      .filter(({ ends_at }) => Date.parse(ends_at) > this.context.clock.now());
  }

  async add({ rule = null, submission = null, for: span, comment = null }: SilenceRequest): Promise<Silence> {
    const now = this.context.clock.now();
    return this.save('active', {
      id: randomBytes(6).toString('hex'),
      rule,
      submission: submission === null ? null : (keysMeantBy(submission).at(-1) ?? null),
      comment,
      starts_at: new Date(now).toISOString(),
      ends_at: new Date(now + (spanOf(span) ?? 0)).toISOString(),
    });
  }

  async end(id: string): Promise<Silence> {
    const [record] = await this.context.store.recordsById<Silence>('silence', [id]);
    if (record === undefined)
      throw new StagewatchError(
        'not_found',
        `No silence has the id ${id}. \`stagewatch alerts silences\` lists them.`,
      );
    const endsAt = Math.min(this.context.clock.now(), Date.parse(record.body.ends_at));
    return this.save('ended', { ...record.body, ends_at: new Date(endsAt).toISOString() });
  }

  /** Marks those that have run out, so that they are not read again and can expire. */
  async tidy(): Promise<void> {
    const records = await this.context.store.records<Silence>(
      'silence',
      { state: 'active' },
      { limit: MOST_LISTED },
    );
    for (const { body } of records)
      if (Date.parse(body.ends_at) <= this.context.clock.now()) await this.save('ended', body);
  }

  private async save(state: 'active' | 'ended', silence: Silence): Promise<Silence> {
    const record: StoredRecord<Silence> = {
      kind: 'silence',
      id: silence.id,
      version: recordVersion(state === 'ended', this.context.clock.now()),
      time: silence.starts_at,
      name: silence.rule ?? '*',
      state,
      submission: null,
      summary: silence.comment ?? '',
      body: silence,
    };
    await this.context.store.write(batchWith({ records: [record] }));
    await this.context.store.refresh();
    return silence;
  }
}
