# Ready follows the verdict of the Release.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: { name: web, namespace: flux-system }
spec:
  sourceRef: { kind: GitRepository, name: shop }
  path: ./web
  targetNamespace: shop
  prune: true
  interval: 10m
  wait: true
  # A new commit waits for the health check under way, so each is short and the next follows at once.
  timeout: 30s
  retryInterval: 5s
  healthCheckExprs:
    - apiVersion: apps/v1
      kind: Deployment
      inProgress: >-
        !has(status.observedGeneration) || status.observedGeneration < metadata.generation ||
        (has(metadata.labels) && 'baton.dev/hold' in metadata.labels)
      failed: >-
        (has(metadata.labels) && 'baton.dev/rejected' in metadata.labels &&
        metadata.labels['baton.dev/rejected'] == string(metadata.generation)) ||
        (has(status.conditions) && status.conditions.exists(c, c.reason == 'ProgressDeadlineExceeded'))
      current: >-
        spec.replicas == 0 || (has(status.updatedReplicas) && has(status.availableReplicas) &&
        status.updatedReplicas == spec.replicas && status.replicas == spec.replicas &&
        status.availableReplicas == spec.replicas)
    - apiVersion: apps/v1
      kind: StatefulSet
      inProgress: >-
        !has(status.observedGeneration) || status.observedGeneration < metadata.generation ||
        (has(metadata.labels) && 'baton.dev/hold' in metadata.labels)
      failed: >-
        has(metadata.labels) && 'baton.dev/rejected' in metadata.labels &&
        metadata.labels['baton.dev/rejected'] == string(metadata.generation)
      current: >-
        spec.replicas == 0 || (has(status.updatedReplicas) && has(status.availableReplicas) &&
        status.updatedReplicas == spec.replicas && status.availableReplicas == spec.replicas)
