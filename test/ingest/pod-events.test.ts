import { expect, test } from '@jest/globals';
import { Batcher } from '../../src/core/read/batcher.js';
import { PodReader } from '../../src/core/read/pod-reader.js';
import { PodEvents } from '../../src/ingest/sources/kubernetes/pod-events.js';
import { failedWait, predictorOf } from '../support/predictors.js';
import { batchOf, engine, START, timelinesIn } from '../support/read.js';

const TIME = START + 5000;
const WHY = 'Failed to pull image "server:9": connection refused';

/** The messages are Events of one millisecond. Their uids, and the order in which they come, are the reverse. */
async function stored(...messages) {
  const batcher = new Batcher();
  const stream = (name, origin) => {
    const reader = new PodReader(name, origin, { ...engine, batcher });
    return { notice: reader.notice.bind(reader), commit: async () => reader.publish() };
  };
  const events = new PodEvents({ intake: { cursor: () => undefined, stream } });
  events.onPod({ metadata: { uid: 'pod', name: predictorOf('acme-v1') } });
  const listed = messages.map((message, at) => ({
    metadata: {
      uid: String(9 - at),
      name: `pod.${(BigInt(TIME) * 1_000_000n + 500_000n + BigInt(at)).toString(16)}`,
    },
    involvedObject: { uid: 'pod' },
    firstTimestamp: new Date(TIME).toISOString(),
    type: 'Warning',
    reason: 'Failed',
    message,
  }));
  events.onList(listed.toReversed());
  for (const [, store] of events.due()) await store();
  return batcher.take();
}

test('Events of one millisecond are stored in the order in which the kubelet wrote them', async () => {
  const { events } = await stored('first', 'second', 'third');
  expect(events.map(({ message }) => message)).toEqual(['Failed: first', 'Failed: second', 'Failed: third']);
});

test.each(['Error: ErrImagePull', 'Error: ImagePullBackOff', 'Back-off pulling image "server:9"'])(
  'a failed pull is explained by the Event that says why, and not by an earlier "%s"',
  async (state) => {
    const { failure } = timelinesIn(batchOf(failedWait('acme-v1')), await stored(state, WHY)).get('acme-v1');
    expect(failure).toMatchObject({ cause: 'image_pull', text: `Failed: ${WHY}` });
  },
);
