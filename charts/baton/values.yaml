image:
  # Build it from the Dockerfile, and push it to a registry of yours.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 2

# What events and Campaigns call this cluster.
clusterName: local

# The only namespaces in which Baton gets rights on workloads. Empty: all of them.
namespaces: []

# baton.config.yaml. This cluster is added to `clusters` under clusterName, where you may set more of its fields.
config: {}

# An SQS queue to take requests from.
queueUrl: ""

logLevel: info

# For the config's {env: NAME} secrets, such as: envFrom: [{secretRef: {name: baton}}]
env: []
envFrom: []

# For other clusters by `context`: a Secret with the key `kubeconfig`.
kubeconfigSecret: ""

serviceAccount:
  # Such as eks.amazonaws.com/role-arn, for queues, EKS clusters and CloudWatch.
  annotations: {}

resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 512Mi }

podAnnotations: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
