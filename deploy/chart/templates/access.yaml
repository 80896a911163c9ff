apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "stagewatch.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "stagewatch.labels" . | nindent 4 }}
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "stagewatch.name" . }}
  namespace: {{ include "stagewatch.followed" . }}
  labels: {{- include "stagewatch.labels" . | nindent 4 }}
rules:
  - { apiGroups: [''], resources: [pods], verbs: [get, list, watch] }
  - { apiGroups: [''], resources: [pods/log], verbs: [get] }
  - { apiGroups: [''], resources: [events], verbs: [list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "stagewatch.name" . }}
  namespace: {{ include "stagewatch.followed" . }}
  labels: {{- include "stagewatch.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "stagewatch.name" . }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "stagewatch.name" . }}, namespace: {{ .Release.Namespace }} }
{{- end }}
