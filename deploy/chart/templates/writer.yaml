apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "stagewatch.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "stagewatch.labels" . | nindent 4 }}
spec:
  # One journal has one writer. For more, install a release for each namespace or selector.
  replicas: 1
  # Otherwise a wrong store address, which keeps the pod from being ready, could not be mended by an upgrade.
  podManagementPolicy: Parallel
  serviceName: {{ include "stagewatch.name" . }}
  selector:
    matchLabels:
      {{- include "stagewatch.selector" . | nindent 6 }}
      app.kubernetes.io/component: writer
  template: {{- include "stagewatch.pod" (dict "root" . "component" "writer") | nindent 4 }}
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: {{ .Values.persistence.size }} } }
        {{- with .Values.persistence.storageClassName }}
        storageClassName: {{ . | quote }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "stagewatch.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "stagewatch.labels" . | nindent 4 }}
spec:
  # While the store is away the writer is not ready, and still takes pushes and serves its metrics.
  publishNotReadyAddresses: true
  selector:
    {{- include "stagewatch.selector" . | nindent 4 }}
    app.kubernetes.io/component: writer
  ports: [{ name: http, port: 7420, targetPort: http }]
