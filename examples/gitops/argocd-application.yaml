# Self-healing that leaves alone what Baton sets during a Release. Keep the rules for the kinds that you have.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: { name: web, namespace: argocd }
spec:
  project: default
  source: { repoURL: "https://git.example/shop.git", path: web, targetRevision: main }
  destination: { server: "https://kubernetes.default.svc", namespace: shop }
  syncPolicy:
    automated: { selfHeal: true, prune: true }
    # Without this, the rules below hide a difference but a sync still undoes it.
    syncOptions: [RespectIgnoreDifferences=true]
  ignoreDifferences:
    # Never the template: an edit in Git must reach the Deployment.
    - { group: apps, kind: Deployment, jsonPointers: [/spec/paused, /spec/revisionHistoryLimit] }
    - { group: "", kind: Service, jsonPointers: [/spec/selector/pod-template-hash] }
    # Only while a Release holds the route. At other times Git decides.
    - group: gateway.networking.k8s.io
      kind: HTTPRoute
      managedFieldsManagers: [baton]
    - group: gateway.networking.k8s.io
      kind: GRPCRoute
      managedFieldsManagers: [baton]
    - group: networking.istio.io
      kind: VirtualService
      managedFieldsManagers: [baton]
    - group: networking.k8s.io
      kind: Ingress
      managedFieldsManagers: [baton]
