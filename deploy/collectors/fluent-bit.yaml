# Fluent Bit as a DaemonSet, pushing the pods of the namespace `models` to stagewatch. See docs/pushing.md.
# It follows Fluent Bit's manual and source, and has never been run against stagewatch.
# Mount /var/log and a lasting /var/lib/fluent-bit. Its service account must get pods and namespaces.
service:
  flush: 1
  storage.path: /var/lib/fluent-bit/buffer
  # A chunk that failed comes again within 10 s, so that few others overtake it.
  scheduler.base: 1
  scheduler.cap: 10

pipeline:
  inputs:
    - name: tail
      tag: kube.*
      path: /var/log/containers/*_models_*.log
      multiline.parser: cri
      db: /var/lib/fluent-bit/positions.db
      read_from_head: true
      refresh_interval: 2
      buffer_max_size: 1M
      skip_long_lines: true
      storage.type: filesystem

  filters:
    - name: kubernetes
      match: kube.*
      labels: true
      annotations: true
      # stagewatch reads JSON lines itself, and needs the `log` key.
      merge_log: false
      # With a limit, a pod whose object is over 32 KB loses its labels.
      buffer_size: 0

  outputs:
    - name: http
      match: kube.*
      host: stagewatch
      port: 7420
      uri: /api/v1/logs?stream=fluent-bit
      format: json_lines
      compress: gzip
      header: Authorization Bearer ${STAGEWATCH_WRITE_TOKEN}
      workers: 1
      net.max_worker_connections: 1
      # By default a chunk is dropped after one retry.
      retry_limit: no_limits
      storage.total_limit_size: 1G
