{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "stagewatch.name" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "stagewatch.labels" . | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "stagewatch.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .Values.serviceMonitor.interval }}
      {{- with .Values.secrets.read_token }}
      authorization: { credentials: {{ toJson . }} }
      {{- end }}
{{- end }}
