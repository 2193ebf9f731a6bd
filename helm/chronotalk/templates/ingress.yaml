{{- range $protocol, $port := dict "rest" "http" "grpc" "grpc" }}
{{- $values := get $.Values.ingress $protocol }}
{{- if $values.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "chronotalk.metadata" (list $ $protocol) | nindent 2 }}
  annotations: {{ toJson $values.annotations }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $values.host }}]
      {{- with $values.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $values.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: {{ include "chronotalk.name" $ }}-gateway, port: {name: {{ $port }}}}}
{{- end }}
{{- end }}
