import type { Form } from './kit/form.js';
import { phrase } from './kit/phrase.js';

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
    means: ({ from, to }) => ({ kind: 'upload', action: 'start', from, to }),
    examples: {
      'uploading /dev/shm/cache to s3://models/acme-otter-v2': {
        kind: 'upload',
        action: 'start',
        from: '/dev/shm/cache',
        to: 's3://models/acme-otter-v2',
      },
    },
  }),
  phrase({
    name: 'upload_copy',
    says: 'cp {from} {to}',
    means: ({ from, to }) => (to.includes('://') ? { kind: 'upload', action: 'copy', from, to } : null),
    examples: {
      'cp /dev/shm/cache/config.json s3://models/acme-otter-v2/config.json': {
        kind: 'upload',
        action: 'copy',
        from: '/dev/shm/cache/config.json',
        to: 's3://models/acme-otter-v2/config.json',
      },
    },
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
