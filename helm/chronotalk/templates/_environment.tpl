{{/* Takes (list variable secret key). */}}
{{- define "chronotalk.fromSecret" -}}
- name: {{ index . 0 }}
  valueFrom: {secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 }}}}
{{- end }}

{{/* Takes (list prefix settings). JSON keeps a large number from turning into 5e+10. */}}
{{- define "chronotalk.settings" -}}
{{- $prefix := first . }}
{{- range $name, $value := last . }}
- name: {{ $prefix }}{{ upper $name }}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
{{- end }}
{{- end }}

{{- define "chronotalk.databaseEnv" -}}
{{- if .Values.postgresql.bundled -}}
- name: CHRONOTALK_DATABASE_URL
  value: postgresql://chronotalk@{{ include "chronotalk.name" . }}-postgresql:5432/chronotalk
{{ include "chronotalk.fromSecret" (list "PGPASSWORD" (include "chronotalk.secret" .) "postgresql-password") }}
{{- else -}}
{{ include "chronotalk.fromSecret" (list "CHRONOTALK_DATABASE_URL" .Values.postgresql.external.existingSecret "url") }}
{{- end }}
{{- end }}

{{- define "chronotalk.storeEnv" -}}
{{- if .Values.minio.bundled -}}
- {name: CHRONOTALK_STORE, value: "s3://chronotalk"}
- {name: CHRONOTALK_S3_ENDPOINT, value: "http://{{ include "chronotalk.name" . }}-minio:9000"}
- {name: CHRONOTALK_S3_ACCESS_KEY, value: chronotalk}
{{ include "chronotalk.fromSecret" (list "CHRONOTALK_S3_SECRET_KEY" (include "chronotalk.secret" .) "minio-password") }}
{{- else }}
{{- with .Values.minio.external -}}
- {name: CHRONOTALK_STORE, value: {{ quote .store }}}
- {name: CHRONOTALK_S3_ENDPOINT, value: {{ quote .endpoint }}}
- {name: CHRONOTALK_S3_REGION, value: {{ quote .region }}}
{{ include "chronotalk.fromSecret" (list "CHRONOTALK_S3_ACCESS_KEY" .existingSecret "access-key") }}
{{ include "chronotalk.fromSecret" (list "CHRONOTALK_S3_SECRET_KEY" .existingSecret "secret-key") }}
{{- end }}
{{- end }}
{{- end }}

{{- define "chronotalk.rayAddress" -}}
{{- eq .Values.ray.mode "kuberay" | ternary (printf "%s-ray-head-svc:6379" (include "chronotalk.name" .)) .Values.ray.external.address -}}
{{- end }}

{{/* The image's home folder holds the file that keeps a head node from probing cloud metadata addresses. */}}
{{- define "chronotalk.rayEnv" -}}
- {name: HOME, value: /home/chronotalk}
- {name: RAY_USAGE_STATS_ENABLED, value: "0"}
- {name: RAY_USAGE_STATS_REPORT_URL, value: "disabled:"}
- {name: RAY_AUTH_MODE, value: token}
{{- if eq .Values.ray.mode "kuberay" }}
{{ include "chronotalk.fromSecret" (list "RAY_AUTH_TOKEN" (include "chronotalk.secret" .) "ray-token") }}
{{- else }}
{{ include "chronotalk.fromSecret" (list "RAY_AUTH_TOKEN" .Values.ray.external.existingSecret "auth_token") }}
{{- end }}
{{- end }}

{{/* Takes (list $ service). Each service gets only the credentials that it needs. */}}
{{- define "chronotalk.serviceEnv" -}}
{{- $ := first . }}
{{- $service := last . -}}
- {name: CHRONOTALK_HOME, value: /var/lib/chronotalk}
- {name: CHRONOTALK_METRICS_PORT, value: "9090"}
{{ include "chronotalk.fromSecret" (list "CHRONOTALK_SUITE_TOKEN" (include "chronotalk.secret" $) "suite-token") }}
{{- if has $service (list "gateway" "analyses" "results") }}
{{- range $other, $_ := omit $.Values.services "gateway" }}
- {name: CHRONOTALK_ADDRESSES__{{ upper $other }}, value: "{{ include "chronotalk.name" $ }}-{{ $other }}:50051"}
{{- end }}
{{- end }}
{{- if has $service (list "gateway" "analyses" "datasets") }}
{{ include "chronotalk.databaseEnv" $ }}
{{- end }}
{{- if ne $service "gateway" }}
{{ include "chronotalk.storeEnv" $ }}
{{- end }}
{{- if has $service (list "analyses" "datasets") }}
- name: CHRONOTALK_PROJECTS
  valueFrom: {secretKeyRef: {name: {{ include "chronotalk.secret" $ | quote }}, key: projects, optional: true}}
{{- end }}
{{- if and (eq $service "scoring") (ne $.Values.ray.mode "none") }}
- {name: CHRONOTALK_RAY, value: {{ include "chronotalk.rayAddress" $ | quote }}}
{{ include "chronotalk.rayEnv" $ }}
{{- end }}
{{- if $.Values.tls.existingSecret }}
- {name: CHRONOTALK_TLS_CERT, value: /etc/chronotalk/tls/tls.crt}
- {name: CHRONOTALK_TLS_KEY, value: /etc/chronotalk/tls/tls.key}
- {name: CHRONOTALK_SUITE_CA, value: /etc/chronotalk/tls/ca.crt}
{{- else }}
- {name: CHRONOTALK_ALLOW_PLAINTEXT, value: "true"}
{{- end }}
{{- include "chronotalk.settings" (list "CHRONOTALK_" $.Values.settings) }}
{{- include "chronotalk.settings" (list "CHRONOTALK_LIMITS__" $.Values.limits) }}
{{- end }}
