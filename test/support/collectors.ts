import { readLog } from '../../src/index.js';
import { asPodLog, simulate } from '../../src/simulator/pipeline.js';
import { START } from './read.js';

// One pod's log, and its lines as each collector writes them.

export const POD = {
  name: 'pipeline-0',
  namespace: 'models',
  uid: '0b5e7c1a-1111-4222-8333-444455556666',
  node: 'cpu-3',
  labels: {},
};

/** Lines as `{stamp, text, offset}`, from a log that has a time before each. */
export function linesIn(log) {
  return [...log.matchAll(/^(\S+) ([^\n]*)/gm)].map(({ 1: stamp, 2: text, index: offset }) => ({
    stamp,
    text,
    offset,
  }));
}

export function simulatedLines(submissions, { atOnce = 3, seed = 7, start = START } = {}) {
  return linesIn(asPodLog(simulate({ seed, submissions, atOnce, start }).log));
}

export const rawLog = (lines) => lines.map(({ stamp, text }) => `${stamp} ${text}\n`).join('');
export const inMillis = (stamp) => `${stamp.slice(0, 23)}Z`;
export const inNanos = (stamp) => `${Date.parse(stamp)}${stamp.slice(23, -1).padEnd(6, '0')}`;

/** What must not depend on the way that a log came. */
export function essence({ submission, runs, stress_checks }) {
  return {
    key: submission.key,
    status: submission.status,
    runs: runs.map(({ kind, stages }) => ({
      kind,
      stages: stages.map(({ name, outcome, duration_s, start, steps }) =>
        [name, outcome, duration_s, start?.slice(0, 19), ...steps.map((step) => step.name)].join(' '),
      ),
    })),
    checks: stress_checks.map(({ requests, failed }) => [requests, failed]),
  };
}

export function essencesIn(log) {
  return readLog(log)
    .timelines.map(essence)
    .sort((a, b) => a.key.localeCompare(b.key));
}

const otelResource = ({ name, namespace, uid, node, labels }) => ({
  'k8s.pod.name': name,
  'k8s.namespace.name': namespace,
  'k8s.container.name': 'main',
  'k8s.pod.uid': uid,
  'k8s.node.name': node,
  ...Object.fromEntries(Object.entries(labels).map(([key, value]) => [`k8s.pod.labels.${key}`, value])),
});

export const RECORDS = {
  Filebeat: ({ stamp, text, offset }, { name, namespace, uid, node, labels } = POD) => ({
    '@timestamp': inMillis(stamp),
    message: text,
    stream: 'stdout',
    log: { offset, file: { path: `/var/log/containers/${name}_${namespace}_main-0123456789abcdef.log` } },
    host: { name: 'filebeat-x7k2p' },
    kubernetes: { pod: { name, uid }, namespace, container: { name: 'main' }, node: { name: node }, labels },
  }),
  'Fluent Bit': ({ stamp, text }, { name, namespace, uid, node, labels } = POD) => ({
    '@timestamp': inMillis(stamp),
    time: stamp,
    stream: 'stdout',
    _p: 'F',
    log: text,
    kubernetes: {
      pod_name: name,
      namespace_name: namespace,
      container_name: 'main',
      pod_id: uid,
      host: node,
      labels,
    },
  }),
  Vector: ({ stamp, text }, { name, namespace, uid, node, labels } = POD) => ({
    kubernetes: {
      container_name: 'main',
      node_labels: { gpu: 'not the pod' },
      pod_labels: labels,
      pod_name: name,
      pod_namespace: namespace,
      pod_node_name: node,
      pod_uid: uid,
    },
    message: text,
    source_type: 'kubernetes_logs',
    stream: 'stdout',
    timestamp: stamp,
  }),
  'the Collector': ({ stamp, text }, pod = POD) => ({
    '@timestamp': stamp,
    body: { text },
    attributes: { 'log.iostream': 'stdout' },
    resource: { attributes: otelResource(pod) },
  }),
};

export function otlpRequest(lines, pod = POD) {
  const attributes = Object.entries(pod === null ? {} : otelResource(pod)).map(([key, stringValue]) => ({
    key,
    value: { stringValue },
  }));
  const logRecords = lines.map(({ stamp, text }) => ({
    timeUnixNano: inNanos(stamp),
    body: { stringValue: text },
  }));
  return { resourceLogs: [{ resource: { attributes }, scopeLogs: [{ logRecords }] }] };
}

export function shuffled(items) {
  return items
    .map((item, at) => [(at * 7919) % 1009, item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item);
}
