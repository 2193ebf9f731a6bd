{{- range $service, $values := .Values.services }}
{{- if gt (int $values.maxReplicas) (int $values.replicas) }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "chronotalk.metadata" (list $ $service) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "chronotalk.name" $ }}-{{ $service }}}
  minReplicas: {{ $values.replicas }}
  maxReplicas: {{ $values.maxReplicas }}
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: {{ $.Values.targetCPUUtilization }}}}
  {{- if ne $service "gateway" }}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 1800} # a stage that loses its pod starts over
  {{- end }}
{{- end }}
{{- if gt (int $values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "chronotalk.metadata" (list $ $service) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "chronotalk.selector" (list $ $service) | nindent 6 }}
{{- end }}
{{- end }}
