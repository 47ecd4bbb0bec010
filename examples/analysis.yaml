# For Traefik as the Gateway, and a provider "prom" that scrapes it. See docs/analysis.md.
apiVersion: baton.dev/v1
kind: Release
metadata: { name: web-v2 }
spec:
  target: { name: web }
  change:
    images: { app: "registry.example/web:2" }
  router: { httpRoute: { name: web } }
  strategy:
    canary:
      analysis:
        metrics:
          - { name: restarts, provider: pods, query: restarts, max: 0 }
      steps:
        - setWeight: 25
        - analysis:
            interval: 1m
            metrics:
              - name: success
                provider: prom
                min: 0.99
                query: >-
                  (sum(rate(traefik_service_requests_total{service=~"({{namespace}}-{{canary.service}}-http|httproute-.+-[0-9a-f]{20}-svc-{{namespace}}-{{canary.service}})-[0-9]+@kubernetesgateway", code=~"[23].."}[{{window}}])) or vector(0))
                  / sum(rate(traefik_service_requests_total{service=~"({{namespace}}-{{canary.service}}-http|httproute-.+-[0-9a-f]{20}-svc-{{namespace}}-{{canary.service}})-[0-9]+@kubernetesgateway"}[{{window}}]))
              - name: errors
                provider: prom
                compare:
                  bad: sum(increase(traefik_service_requests_total{service=~"({{namespace}}-{{side.service}}-http|httproute-.+-[0-9a-f]{20}-svc-{{namespace}}-{{side.service}})-[0-9]+@kubernetesgateway", code=~"[45].."}[{{window}}])) or vector(0)
                  total: sum(increase(traefik_service_requests_total{service=~"({{namespace}}-{{side.service}}-http|httproute-.+-[0-9a-f]{20}-svc-{{namespace}}-{{side.service}})-[0-9]+@kubernetesgateway"}[{{window}}]))
                  margin: 0.01
