import type { Statement } from '../src/core/model/statements.js';
import type { Form } from './kit/form.js';
import { phrase } from './kit/phrase.js';

const [CACHE, BUCKET] = ['/dev/shm/cache', 's3://models/acme-otter-v2'];
const [FILE, OBJECT] = [`${CACHE}/config.json`, `${BUCKET}/config.json`];

function transfer(action: 'start' | 'copy', from: string, to: string): Statement {
  return { kind: 'upload', action, from, to };
}

export const storageForms: Form[] = [
  phrase({
    name: 'bucket_create',
    says: 'creating bucket {bucket}',
    means: ({ bucket }) => ({ kind: 'upload', action: 'create_bucket', to: bucket }),
    examples: { 'creating bucket models': { kind: 'upload', action: 'create_bucket', to: 'models' } },
  }),
  phrase({
    name: 'bucket_created',
    says: "Bucket '{bucket}' created",
    means: ({ bucket }) => ({ kind: 'upload', action: 'bucket_created', to: bucket }),
    examples: {
      "Bucket 's3://models/' created": { kind: 'upload', action: 'bucket_created', to: 's3://models/' },
    },
  }),
  phrase({
    name: 'upload_start',
    says: 'uploading {from} to {to}',
    means: ({ from, to }) => transfer('start', from, to),
    examples: { [`uploading ${CACHE} to ${BUCKET}`]: transfer('start', CACHE, BUCKET) },
  }),
  phrase({
    name: 'upload_copy',
    says: 'cp {from} {to}',
    means: ({ from, to }) => (to.includes('://') ? transfer('copy', from, to) : null),
    examples: { [`cp ${FILE} ${OBJECT}`]: transfer('copy', FILE, OBJECT) },
    nearMisses: ['cp a.txt b.txt'],
  }),
  phrase({
    name: 'cleanup_start',
    says: 'Cleaning model data from {place:text}',
    means: () => ({ kind: 'cleanup', object: null, bucket: null }),
    examples: { 'Cleaning model data from S3': { kind: 'cleanup', object: null, bucket: null } },
  }),
  phrase({
    name: 'cleanup_delete',
    says: 'Deleting key {object:word?} from bucket {bucket:word?}',
    means: ({ object, bucket }) => ({ kind: 'cleanup', object, bucket }),
    examples: {
      'Deleting key acme-otter-v2/config.json from bucket models': {
        kind: 'cleanup',
        object: 'acme-otter-v2/config.json',
        bucket: 'models',
      },
    },
  }),
];
