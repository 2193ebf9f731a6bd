# docs/operations.md explains how these fit together.

# Built from deploy/Dockerfile. The services and Ray's nodes all run it.
image:
  repository: chronotalk
  tag: "" # by default the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# The chart makes a Secret with random values, and keeps it through upgrades and removal. Where it cannot read
# the cluster, as under `helm template` or Argo CD, name your own. Its keys are suite-token, ray-token,
# postgresql-password, minio-password and, if you want any, projects (as JSON).
existingSecret: ""

# The settings of docs/settings.md that the chart does not make itself, in lower case and without CHRONOTALK_.
settings: {}
#  retention_days: 90
#  oidc_issuer: https://login.example.org
limits: {}
#  cells: 2000000

# What each project may reach. This goes into the Secret.
projects: {}
#  core-facility:
#    import_prefixes: [s3://sequencing/processed/]
#    webhook_origins: [https://lims.example.org]
#    webhook_secret: ...

# A service whose maxReplicas is above its replicas scales between the two by CPU use.
# A stage uses as many threads as its CPU limit grants.
services:
  gateway:
    replicas: 2
    maxReplicas: 6
    resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
  analyses:
    replicas: 2
    maxReplicas: 2
    resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
  datasets:
    replicas: 1
    maxReplicas: 4
    resources: {requests: {cpu: "1", memory: 2Gi}, limits: {cpu: "2", memory: 8Gi}}
  trajectory:
    replicas: 1
    maxReplicas: 4
    resources: {requests: {cpu: "1", memory: 2Gi}, limits: {cpu: "4", memory: 8Gi}}
  profiling:
    replicas: 1
    maxReplicas: 4
    resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: "2", memory: 8Gi}}
  scoring:
    replicas: 1
    maxReplicas: 1
    resources: {requests: {cpu: 500m, memory: 2Gi}, limits: {cpu: "2", memory: 8Gi}}
  network:
    replicas: 1
    maxReplicas: 4
    resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: "4", memory: 8Gi}}
  results:
    replicas: 1
    maxReplicas: 4
    resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: "2", memory: 4Gi}}
targetCPUUtilization: 80
nodeSelector: {}
tolerations: []

ray:
  # kuberay: make a cluster, which needs the KubeRay operator, 1.6 or later.
  # external: join a cluster whose nodes run the same image.
  # none: permute on the scoring pods' own threads.
  mode: kuberay
  head:
    resources: {requests: {cpu: 500m, memory: 2Gi}, limits: {cpu: "2", memory: 4Gi}}
  workers:
    minReplicas: 1
    maxReplicas: 8
    idleTimeoutSeconds: 120
    resources: {requests: {cpu: "4", memory: 8Gi}, limits: {cpu: "4", memory: 8Gi}}
    nodeSelector: {}
    tolerations: []
  # The node in each scoring pod. It runs no work, but holds the plan of each analysis for the workers.
  driverNode:
    resources: {requests: {cpu: 100m, memory: 1Gi}, limits: {memory: 4Gi}}
  external:
    address: "" # the head's host:port
    existingSecret: "" # with the key auth_token
    peers: [] # its nodes, as NetworkPolicy peers; they call back to the scoring pods

postgresql:
  bundled: true
  image: postgres:18
  storage: 10Gi
  storageClass: ""
  resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 2Gi}}
  external:
    existingSecret: "" # with the key url: postgresql://user:password@host/database

minio:
  bundled: true
  # MinIO's makers no longer update it. Any image whose entry point runs `minio` will do.
  image: quay.io/minio/minio:RELEASE.2025-09-07T16-13-09Z
  storage: 200Gi
  storageClass: ""
  resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {memory: 4Gi}}
  external:
    endpoint: "" # https://host:port of any S3
    store: "" # s3://bucket/prefix
    region: us-east-1
    existingSecret: "" # with the keys access-key and secret-key

# TLS on every service's port. The Secret has tls.crt, tls.key and ca.crt, and the certificate names each Service.
# Without it, traffic inside the cluster is plain, and TLS ends at the Ingress.
tls:
  existingSecret: ""

# REST and gRPC get an Ingress each, since controllers must be told which one speaks gRPC.
ingress:
  className: ""
  rest: {host: "", tlsSecret: "", annotations: {}}
  grpc: {host: "", tlsSecret: "", annotations: {}}

networkPolicy:
  enabled: true
  gatewayFrom: [] # NetworkPolicy peers; empty lets anyone reach the gateway
  metricsFrom: [] # empty lets nobody scrape
