{{- range $service, $_ := .Values.services }}
---
apiVersion: v1
kind: Service
metadata: {{- include "chronotalk.metadata" (list $ $service) | nindent 2 }}
spec:
  {{- if ne $service "gateway" }}
  clusterIP: None # callers spread their calls over every replica's address
  {{- end }}
  selector: {{- include "chronotalk.selector" (list $ $service) | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc{{ if not $.Values.tls.existingSecret }}, appProtocol: kubernetes.io/h2c{{ end }}}
    {{- if eq $service "gateway" }}
    - {name: http, port: 8080, targetPort: http}
    {{- end }}
{{- end }}
