{{- if gt (int .Values.replicas.count) 0 }}
{{- if not (or .Values.settings.elasticsearch .Values.settings.elasticsearch_cloud_id .Values.secrets.elasticsearch) }}
{{- fail "Replicas answer from Elasticsearch. Set settings.elasticsearch." }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "stagewatch.name" . }}-replicas
  namespace: {{ .Release.Namespace }}
  labels: {{- include "stagewatch.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas.count }}
  selector:
    matchLabels:
      {{- include "stagewatch.selector" . | nindent 6 }}
      app.kubernetes.io/component: replica
  template: {{- include "stagewatch.pod" (dict "root" . "component" "replica") | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "stagewatch.name" . }}-replicas
  namespace: {{ .Release.Namespace }}
  labels: {{- include "stagewatch.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "stagewatch.selector" . | nindent 4 }}
    app.kubernetes.io/component: replica
  ports: [{ name: http, port: 7420, targetPort: http }]
{{- end }}
