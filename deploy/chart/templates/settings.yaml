{{- if not (or .Values.secrets.read_token .Values.secrets.write_token .Values.settings.allow_unauthenticated) }}
{{- fail "Set secrets.read_token and secrets.write_token, or settings.allow_unauthenticated=true." }}
{{- end }}
{{- range $name, $_ := .Values.settings }}
{{- if regexMatch "(_token|_password|_api_key|_secret)$" $name }}
{{- fail (printf "settings.%s is a secret. Refer to it with secrets.%s." $name $name) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "stagewatch.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "stagewatch.labels" . | nindent 4 }}
data:
  settings.yaml: | {{- include "stagewatch.settings" . | nindent 4 }}
