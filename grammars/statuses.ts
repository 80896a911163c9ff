import { lifeCycleRank } from '../src/core/model/life-cycle.js';
import { looksLikeSubmission } from '../src/core/model/names.js';
import type { Form } from './kit/form.js';
import { phrase } from './kit/phrase.js';

export const statusForm: Form = phrase({
  name: 'status',
  says: '{submission_id:word?} status is now {change:text}',
  means: ({ submission_id, change }) => {
    const [, status, reason = null] = /^(\w+)(?: +due to(?: +([^]+))?)?$/.exec(change) ?? [];
    if (status === undefined) return null;
    return { kind: 'status', submission_id, status: status.toLowerCase(), reason };
  },
  isLoose: (said) =>
    said.kind === 'status' &&
    said.submission_id !== null &&
    (!looksLikeSubmission(said.submission_id) || (said.reason === null && lifeCycleRank(said.status) === 0)),
  examples: {
    'acme-otter_v2 status is now deployed due to DeploymentManager action': {
      kind: 'status',
      submission_id: 'acme-otter_v2',
      status: 'deployed',
      reason: 'DeploymentManager action',
    },
    '404-otter-_17_v1 status is now pending': {
      kind: 'status',
      submission_id: '404-otter-_17_v1',
      status: 'pending',
      reason: null,
    },
  },
  nearMisses: ['the status is now hard to tell', '"09:15","acme-otter_v2 status is now deployed'],
});
