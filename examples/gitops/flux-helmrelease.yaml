apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: { name: web, namespace: shop }
spec:
  chartRef: { kind: OCIRepository, name: web }
  interval: 10m
  # The verdict is Baton's. Helm's own wait would time out on a Release that pauses.
  upgrade: { disableWait: true }
  driftDetection:
    mode: enabled
    ignore:
      - { target: { kind: Deployment, name: web }, paths: [/spec/paused, /spec/revisionHistoryLimit] }
      - { target: { kind: Service, name: web }, paths: [/spec/selector] }
      - { target: { kind: HTTPRoute, name: web }, paths: [/spec/rules] }
