{{- define "baton.labels" -}}
app.kubernetes.io/name: baton
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The user's config, with this cluster in it. It is the default unless another is. */}}
{{- define "baton.config" -}}
{{- $config := deepCopy .Values.config }}
{{- $clusters := $config.clusters | default dict }}
{{- $own := dict "inCluster" true "default" true }}
{{- range $clusters }}{{ if .default }}{{ $_ := unset $own "default" }}{{ end }}{{ end }}
{{- with .Values.namespaces }}{{ $_ := set $own "namespaces" . }}{{ end }}
{{- $_ := set $clusters .Values.clusterName (merge $own (get $clusters .Values.clusterName | default dict)) }}
{{- set $config "clusters" $clusters | toPrettyJson }}
{{- end }}
