// Where loggers, collectors and log stores keep each part of a record. Names are in lower case, and a dot stands for a
// dot or for nesting. Where a record has several of a row's names, the first wins.

const names = (list: string): string[] => list.split(/\s+/);

const FIELDS = {
  text: names(`message msg entry log textpayload event text @message _raw content line body.text body
    log_message logmessage logentry event.original _msg _source`),
  // Beside its exact `tsNs`, Grafana writes the viewer's local time without a zone.
  time: names(`tsns timestamp @timestamp time ts asctime created date _time __realtime_timestamp datetime
    timeunixnano timegenerated timestampnanos _messagetimems`),
  level: names('level levelname severity log.level severitytext severity_text'),
  tag: names('submission_id submission submissionid submission.id'),
  trace: names('exc_info exception stack_trace'),
  output: names('stream'),
  /** The same, as the OpenTelemetry Collector names it. */
  iostream: names('log.iostream'),
  /** `P` on a part of a line that the container runtime cut, and `F` on its last part. */
  part: names('_p logtag'),
  /** Orders the records that share a time. */
  sequence: names('log.offset log.file.record_number'),
  pod: names(`kubernetes.pod_name kubernetes.pod.name k8s.pod.name podname pod_name k8s_pod_name
    kubernetes_pod_name labels.pod fields.pod stream.pod`),
  namespace: names(`kubernetes.namespace_name kubernetes.pod_namespace kubernetes.namespace k8s.namespace.name
    namespace namespace_name pod_namespace kube_namespace k8s_namespace_name podnamespace`),
  container: names(`kubernetes.container_name kubernetes.container.name k8s.container.name containername
    container_name kube_container_name k8s_container_name container`),
  uid: names('k8s.pod.uid kubernetes.pod_id kubernetes.pod_uid kubernetes.pod.uid'),
  restarts: names('k8s.container.restart_count'),
  node: names(`kubernetes.host kubernetes.pod_node_name kubernetes.node.name k8s.node.name nodename node_name
    k8s_node_name labels.node labels.compute.googleapis.com/resource_name`),
  job: names('k8s.job.name kubernetes.job.name'),
  host: names('host.name host.hostname hostname host'),
  service: names('service.instance.id service.name'),
  /** The log's file on the node. Its name gives the pod where no field does. */
  path: names('log.file.path file filename source @logstream logstreamname logstream'),
};

export type Role = keyof typeof FIELDS;

/** Objects that hold a record's fields. A field's name counts with or without them. */
const HOLDER =
  /^(?:_source|_?fields|result|resource|(?:resource|log)?attributes|(?:dd)?tags|jsonpayload|labels|stream|message|body\.structured)\./;
/** These hold what is said about a line, and never the line or its time. */
const LABEL_HOLDER = /(?:^|\.)(?:labels|stream|(?:dd)?tags)\./;

const PAIRS = [
  ['annotations', /^(?:kubernetes\.(?:pod_)?annotations|k8s\.pod\.annotations?)\./],
  ['labels', /^(?:kubernetes\.(?:pod_)?labels\.|k8s\.pod\.labels?\.|labels\.k8s-pod\/)/],
] as const;

/** What a field holds: a part of the record, or one of the pod's labels or annotations. */
export interface Meaning {
  role?: Role;
  /** The lowest wins among the fields of one role. */
  rank: number;
  pair?: [kind: 'labels' | 'annotations', key: string];
}

const KNOWN = new Map(
  Object.entries(FIELDS).flatMap(([role, list]) =>
    list.map((name, rank) => [name, { role: role as Role, rank }] as const),
  ),
);

const HELD_RANK = 100;
const MOST_REMEMBERED = 10_000;
const remembered = new Map<string, Meaning | null>();

/** Null for a field that is not read. */
export function meaningOf(path: string): Meaning | null {
  let meaning = remembered.get(path);
  if (meaning === undefined) {
    if (remembered.size === MOST_REMEMBERED) remembered.clear();
    remembered.set(path, (meaning = path.length > 500 ? null : lookUp(path)));
  }
  return meaning;
}

function lookUp(path: string): Meaning | null {
  const isLabel = LABEL_HOLDER.test(path);
  // Loki's labels are often the pod's own.
  const lokiLabel = /^(?:labels|stream|fields)\.(\w+)$/.exec(path)?.[1];
  const own: Meaning | null = lokiLabel === undefined ? null : { rank: 0, pair: ['labels', lokiLabel] };
  for (let name = path, depth = 0; ; depth++) {
    for (const [kind, start] of PAIRS)
      if (start.test(name)) return { rank: 0, pair: [kind, name.replace(start, '')] };
    const known = KNOWN.get(name.toLowerCase().replace(/\.keyword$/, ''));
    if (known !== undefined && !(isLabel && ['text', 'time'].includes(known.role)))
      return { ...own, role: known.role, rank: known.rank + depth * HELD_RANK };
    const holder = HOLDER.exec(name.toLowerCase());
    if (holder === null) return own;
    name = name.slice(holder[0].length);
  }
}
