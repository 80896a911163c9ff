# Vector as a DaemonSet, pushing the pods of the namespace `models` to stagewatch. See docs/pushing.md.
# It follows Vector's manual and source, and has never been run against stagewatch.
# Mount /var/log and a lasting /var/lib/vector, and set VECTOR_SELF_NODE_NAME.
# Its service account must list and watch pods, namespaces and nodes.
data_dir: /var/lib/vector

# Mount the write token as the file write_token here. Recent versions leave environment variables in this file unexpanded.
# If stagewatch has no token, remove `secret` and `auth`.
secret:
  stagewatch: { type: directory, path: /var/run/secrets/stagewatch, remove_trailing_whitespace: true }

sources:
  pods:
    type: kubernetes_logs
    extra_field_selector: metadata.namespace=models
    # By default new files are looked for once a minute, and a short job's pod may be gone by then.
    glob_minimum_cooldown_ms: 2000
    max_line_bytes: 1048576

sinks:
  stagewatch:
    type: http
    inputs: [pods]
    uri: http://stagewatch:7420/api/v1/logs?stream=vector
    auth: { strategy: bearer, token: 'SECRET[stagewatch.write_token]' }
    encoding: { codec: json }
    framing: { method: newline_delimited }
    compression: gzip
    # stagewatch takes 16 MiB as sent and 64 MiB decompressed. Vector drops a batch that gets 413.
    batch: { max_bytes: 2000000, timeout_secs: 1 }
    request: { concurrency: none }
    buffer: { type: disk, max_size: 1073741824, when_full: block }
