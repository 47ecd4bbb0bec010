apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: { name: web, namespace: shop }
spec:
  chartRef: { kind: OCIRepository, name: web }
  interval: 10m
  # The verdict is Baton's. Helm's own wait would time out on a Release that pauses.
  upgrade: { disableWait: true }
  driftDetection: { mode: enabled }
