# The OpenTelemetry Collector (contrib or k8s) as a DaemonSet, pushing the pods of the namespace `models` to stagewatch.
# It follows the Collector's manual and source, and has never been run against stagewatch. See docs/pushing.md.
# Mount /var/log/pods and a lasting /var/lib/otelcol, and set NODE_NAME.
# Its service account must get, list and watch pods, namespaces and jobs.
extensions:
  file_storage: { directory: /var/lib/otelcol }

receivers:
  filelog:
    include: [/var/log/pods/models_*/*/*.log]
    start_at: beginning
    # The container operator takes the pod from the path.
    include_file_path: true
    operators: [{ type: container }]
    storage: file_storage
    retry_on_failure: { enabled: true, max_elapsed_time: 0 }

processors:
  k8sattributes:
    filter: { node_from_env_var: NODE_NAME }
    pod_association:
      - sources: [{ from: resource_attribute, name: k8s.pod.uid }]
    extract:
      metadata: [k8s.namespace.name, k8s.pod.name, k8s.pod.uid, k8s.job.name, k8s.node.name]
      labels: [{ from: pod, key_regex: '(.*)', tag_name: 'k8s.pod.label.$$1' }]
      # Those that submission_label and metadata_labels name.
      annotations:
        - from: pod
          key_regex: '(submission-id|developer-uid|model-repo|model-size|gpu)'
          tag_name: 'k8s.pod.annotation.$$1'
  # stagewatch takes 16 MiB once decompressed, and the Collector drops a batch that gets 413.
  batch: { send_batch_size: 500, send_batch_max_size: 500, timeout: 1s }

exporters:
  # Older versions call it otlphttp.
  otlp_http:
    endpoint: http://stagewatch:7420
    headers: { Authorization: 'Bearer ${env:STAGEWATCH_WRITE_TOKEN}' }
    sending_queue: { num_consumers: 1, block_on_overflow: true, storage: file_storage }
    retry_on_failure: { max_elapsed_time: 0 }

service:
  extensions: [file_storage]
  pipelines:
    logs:
      receivers: [filelog]
      processors: [k8sattributes, batch]
      exporters: [otlp_http]
