{{- if .Values.minio.bundled }}
{{ include "chronotalk.statefulServer" (list . "minio" 9000) }}
      containers:
        - name: minio
          image: {{ quote .Values.minio.image }}
          {{- include "chronotalk.unprivileged" . | nindent 10 }}
          args: [server, --address, "0.0.0.0:9000", /data/objects]
          env:
            - {name: HOME, value: /tmp}
            - {name: MINIO_UPDATE, value: "off"}
            - {name: MINIO_BROWSER, value: "off"}
            - {name: MINIO_CALLHOME_ENABLE, value: "off"}
            - {name: MINIO_ROOT_USER, value: chronotalk}
            {{- include "chronotalk.fromSecret" (list "MINIO_ROOT_PASSWORD" (include "chronotalk.secret" .) "minio-password") | nindent 12 }}
          ports: [{name: minio, containerPort: 9000}]
          readinessProbe: {httpGet: {path: /minio/health/cluster, port: minio}, periodSeconds: 5}
          livenessProbe: {httpGet: {path: /minio/health/live, port: minio}, initialDelaySeconds: 30, timeoutSeconds: 5}
          resources: {{ toJson .Values.minio.resources }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
{{- end }}
