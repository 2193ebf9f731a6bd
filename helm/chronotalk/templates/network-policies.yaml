{{- /* Takes (list $ components). */}}
{{- define "chronotalk.peer" -}}
podSelector:
  matchLabels: {app.kubernetes.io/name: chronotalk, app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}}
  matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: {{ toJson (last .) }}}]
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $rayNodes := list (dict "podSelector" (dict "matchLabels" (dict "ray.io/cluster" (printf "%s-ray" (include "chronotalk.name" .))))) }}
{{- $callers := dict }}
{{- range $service, $_ := .Values.services }}
{{- $_ := set $callers $service (list "analyses") }}
{{- end }}
{{- $_ := set $callers "analyses" (list "gateway" "results") }}
{{- $_ := set $callers "datasets" (list "gateway" "analyses") }}
{{- $_ := set $callers "results" (list "gateway" "analyses") }}
{{- if .Values.postgresql.bundled }}
{{- $_ := set $callers "postgresql" (list "gateway" "analyses" "datasets" "migration") }}
{{- end }}
{{- if .Values.minio.bundled }}
{{- $_ := set $callers "minio" (omit .Values.services "gateway" | keys | sortAlpha) }}
{{- end }}

{{- range $component, $from := $callers }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "chronotalk.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "chronotalk.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- if eq $component "gateway" }}
    - ports: [{port: 50051}, {port: 8080}]
      {{- with $.Values.networkPolicy.gatewayFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- else }}
    - ports: [{port: {{ get (dict "postgresql" 5432 "minio" 9000) $component | default 50051 }}}]
      from:
        - {{ include "chronotalk.peer" (list $ $from) | indent 10 | trim }}
    {{- end }}
    {{- if and (hasKey $.Values.services $component) $.Values.networkPolicy.metricsFrom }}
    - ports: [{port: 9090}]
      from: {{ toJson $.Values.networkPolicy.metricsFrom }}
    {{- end }}
    {{- if and (eq $component "scoring") (ne $.Values.ray.mode "none") }}
    # Ray's nodes and drivers call each other on ports that they choose.
    - from: {{ eq $.Values.ray.mode "kuberay" | ternary $rayNodes $.Values.ray.external.peers | toJson }}
    - from:
        - {{ include "chronotalk.peer" (list $ (list "scoring")) | indent 10 | trim }}
    {{- end }}
{{- end }}

{{- if eq .Values.ray.mode "kuberay" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "chronotalk.metadata" (list . "ray") | nindent 2 }}
spec:
  podSelector: {{ toJson (first $rayNodes).podSelector }}
  policyTypes: [Ingress]
  ingress:
    - from: {{ toJson $rayNodes }}
    - from:
        - {{ include "chronotalk.peer" (list . (list "scoring")) | indent 10 | trim }}
{{- end }}
{{- end }}
