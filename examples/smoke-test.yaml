# A smoke test that any Release of the namespace can name:
#   - setCanaryScale: { replicas: 1 }
#   - analysis: { templates: [{ name: smoke-test, args: { path: /cart } }] }
apiVersion: baton.dev/v1
kind: AnalysisTemplate
metadata:
  name: smoke-test
spec:
  args:
    - { name: path, value: / }
  metrics:
    - name: smoke
      job:
        spec:
          template:
            spec:
              containers:
                - name: smoke
                  image: busybox:1
                  env: [{ name: URL_PATH, value: "{{args.path}}" }]
                  command: [sh, -c, 'timeout 10 wget -O - "http://$BATON_CANARY_ADDRESS$URL_PATH"']
