# Self-healing needs no ignore rule where the cluster has MutatingAdmissionPolicy. See docs/gitops.md for other clusters.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: { name: web, namespace: argocd }
spec:
  project: default
  source: { repoURL: "https://git.example/shop.git", path: web, targetRevision: main }
  destination: { server: "https://kubernetes.default.svc", namespace: shop }
  syncPolicy:
    automated: { selfHeal: true, prune: true }
