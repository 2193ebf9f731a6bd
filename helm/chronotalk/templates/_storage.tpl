{{/* Takes (list $ component port): the Service of a bundled server, and its StatefulSet up to the containers. */}}
{{- define "chronotalk.statefulServer" -}}
{{- $ := first . }}
{{- $this := initial . }}
{{- $values := get $.Values (last $this) -}}
apiVersion: v1
kind: Service
metadata: {{- include "chronotalk.metadata" $this | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "chronotalk.selector" $this | nindent 4 }}
  ports: [{name: {{ last $this }}, port: {{ last . }}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "chronotalk.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ include "chronotalk.name" $ }}-{{ last $this }}
  selector:
    matchLabels: {{- include "chronotalk.selector" $this | nindent 6 }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ $values.storage }}}}
        {{- with $values.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
  template:
    metadata:
      labels: {{- include "chronotalk.selector" $this | nindent 8 }}
    spec:
      {{- include "chronotalk.pod" (list $ 999) | nindent 6 }}
      {{- include "chronotalk.placement" $.Values | nindent 6 }}
      automountServiceAccountToken: false
      volumes: [{name: tmp, emptyDir: {}}]
{{- end }}
