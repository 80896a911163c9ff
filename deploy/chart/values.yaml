image:
  # No image is published: build deploy/Dockerfile, and push it where your cluster can pull it.
  repository: stagewatch
  tag: '' # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# Any of docs/settings.md but secrets. `namespace` is the one to follow: the release's own unless it is set.
settings:
  follow_predictors: true

# Secrets, by reference: a setting's name, and the Secret and key that hold it. For example:
#   read_token: { name: stagewatch, key: read-token }
#   write_token: { name: stagewatch, key: write-token }
#   elasticsearch_api_key: { name: search, key: api-key }
secrets: {}

# The Secret and key of the CA that signed Elasticsearch's certificate, such as { name: search, key: ca.crt }.
elasticsearchCa: {}

# More variables, such as OTEL_EXPORTER_OTLP_ENDPOINT.
env: []

# The journal, which is also the store where there is no Elasticsearch. Keep it above settings.journal_limit_mb.
persistence:
  size: 5Gi
  storageClassName: ''

resources:
  requests: { cpu: 200m, memory: 384Mi }
  limits: { memory: 1Gi }

# Read-only replicas, behind a Service of their own. They need Elasticsearch.
replicas:
  count: 0
  resources:
    requests: { cpu: 100m, memory: 192Mi }
    limits: { memory: 512Mi }

rbac:
  create: true

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
