{{- if .Values.postgresql.bundled }}
{{ include "chronotalk.statefulServer" (list . "postgresql" 5432) }}
      containers:
        - name: postgresql
          image: {{ quote .Values.postgresql.image }}
          {{- include "chronotalk.unprivileged" . | nindent 10 }}
          args: [postgres, -c, max_connections=400] # each pod that uses it may open 21
          env:
            - {name: POSTGRES_USER, value: chronotalk}
            - {name: POSTGRES_DB, value: chronotalk}
            - {name: PGDATA, value: /var/lib/postgresql/cluster}
            {{- include "chronotalk.fromSecret" (list "POSTGRES_PASSWORD" (include "chronotalk.secret" .) "postgresql-password") | nindent 12 }}
          ports: [{name: postgresql, containerPort: 5432}]
          readinessProbe:
            exec: {command: [pg_isready, --host=127.0.0.1, --username=chronotalk]}
            periodSeconds: 5
          resources: {{ toJson .Values.postgresql.resources }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
            - {name: tmp, mountPath: /tmp, subPath: tmp}
            - {name: tmp, mountPath: /var/run/postgresql, subPath: run}
{{- end }}
