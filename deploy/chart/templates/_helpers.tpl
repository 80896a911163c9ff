{{- define "stagewatch.name" -}}
{{- ternary .Release.Name (printf "%s-stagewatch" .Release.Name) (contains "stagewatch" .Release.Name) | trunc 43 | trimSuffix "-" -}}
{{- end -}}

{{- define "stagewatch.selector" -}}
app.kubernetes.io/name: stagewatch
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end -}}

{{- define "stagewatch.labels" -}}
{{ include "stagewatch.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "stagewatch.followed" -}}
{{- .Values.settings.namespace | default .Release.Namespace -}}
{{- end -}}

{{- define "stagewatch.settings" -}}
{{- $own := dict "host" "0.0.0.0" "port" 7420 "data_dir" "/data" "namespace" (include "stagewatch.followed" .) -}}
{{- /* Otherwise it would read its own log. */ -}}
{{- $_ := set $own "selector" (list .Values.settings.selector "app.kubernetes.io/name!=stagewatch" | compact | join ",") -}}
{{- if .Values.elasticsearchCa }}{{ $_ := set $own "elasticsearch_ca_file" "/etc/stagewatch-ca/ca.pem" }}{{ end -}}
{{- toYaml (mergeOverwrite (deepCopy .Values.settings) $own) -}}
{{- end -}}

{{/* The pod of the writer, or of a replica. Takes (dict "root" . "component" NAME). */}}
{{- define "stagewatch.pod" -}}
{{- $isWriter := eq .component "writer" -}}
{{- $component := .component -}}
{{- with .root -}}
metadata:
  labels:
    {{- include "stagewatch.labels" . | nindent 4 }}
    app.kubernetes.io/component: {{ $component }}
  annotations:
    checksum/settings: {{ include "stagewatch.settings" . | sha256sum }}
    {{- with .Values.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  serviceAccountName: {{ include "stagewatch.name" . }}
  automountServiceAccountToken: {{ $isWriter }}
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 1000
    seccompProfile: { type: RuntimeDefault }
  imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
  nodeSelector: {{ toJson .Values.nodeSelector }}
  tolerations: {{ toJson .Values.tolerations }}
  affinity: {{ toJson .Values.affinity }}
  containers:
    - name: stagewatch
      image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args: [serve{{ if not $isWriter }}, --read-only{{ end }}]
      env:
        - { name: STAGEWATCH_CONFIG, value: /etc/stagewatch/settings.yaml }
        {{- range $setting, $reference := .Values.secrets }}
        {{- if or $isWriter (hasSuffix "_token" $setting) (hasPrefix "elasticsearch" $setting) }}
        - name: STAGEWATCH_{{ upper $setting }}
          valueFrom: { secretKeyRef: {{ toJson $reference }} }
        {{- end }}
        {{- end }}
        {{- with .Values.env }}{{ toYaml . | nindent 8 }}{{ end }}
      ports: [{ name: http, containerPort: 7420 }]
      {{- /* A large store is upgraded before the service listens, and a kill would start that again. */}}
      startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 1800 }
      livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 10, failureThreshold: 6 }
      readinessProbe: { httpGet: { path: /readyz, port: http }, timeoutSeconds: 8 }
      resources: {{ toJson (ternary .Values.resources .Values.replicas.resources $isWriter) }}
      securityContext:
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: { drop: [ALL] }
      volumeMounts:
        - { name: settings, mountPath: /etc/stagewatch, readOnly: true }
        - { name: tmp, mountPath: /tmp }
        {{- if $isWriter }}
        - { name: data, mountPath: /data }
        {{- end }}
        {{- if .Values.elasticsearchCa }}
        - { name: ca, mountPath: /etc/stagewatch-ca, readOnly: true }
        {{- end }}
  volumes:
    - { name: settings, configMap: { name: {{ include "stagewatch.name" . }} } }
    - { name: tmp, emptyDir: { sizeLimit: 1Gi } }
    {{- with .Values.elasticsearchCa }}
    - name: ca
      secret: { secretName: {{ .name | quote }}, items: [{ key: {{ .key | quote }}, path: ca.pem }] }
    {{- end }}
{{- end -}}
{{- end -}}
