# Releases each commit from the job itself, with a kubeconfig and no engine. The steps come from the target's
# ReleasePolicy. The kubeconfig's user needs the role baton-releaser in the namespace.
name: Release

on:
  push:
    branches: [main]

concurrency: release-web

jobs:
  release:
    runs-on: ubuntu-latest
    environment: production
    timeout-minutes: 55
    env:
      # Where you keep Baton: the URL of a tarball from `npm pack`, or a git URL.
      BATON_PACKAGE: ${{ vars.BATON_PACKAGE }}
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 24

      - run: npm install --global "./$(npm pack --silent "$BATON_PACKAGE")"

      - run: printenv KUBECONFIG_TEXT > "$RUNNER_TEMP/kubeconfig"
        env:
          KUBECONFIG_TEXT: ${{ secrets.KUBECONFIG }}

      # A cancelled job signals only the step's own process, which `exec` makes baton. It then takes the traffic back.
      - name: Release
        run: >-
          exec baton run deploy/web --kubeconfig "$RUNNER_TEMP/kubeconfig" --namespace shop
          --image "app=registry.example/web:$GITHUB_SHA"
          --timeout 45m --abort-on-timeout --on-signal abort
