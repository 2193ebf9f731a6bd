{{- if not .Values.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "chronotalk.secret" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "chronotalk.secret" . }}
  labels: {{- include "chronotalk.labels" (list . "secret") | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep # the volumes that these passwords open outlive the release too
data:
  {{- range list "suite-token" "ray-token" "postgresql-password" "minio-password" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
  projects: {{ toJson .Values.projects | b64enc | quote }}
{{- end }}
