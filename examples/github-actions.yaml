# Releases each commit through the stack on AWS, with no kubeconfig. The steps come from the target's ReleasePolicy.
# The role needs sqs:SendMessage on the output RequestsQueueArn and lambda:InvokeFunction on InspectFunctionArn.
name: Release

on:
  push:
    branches: [main]

permissions:
  id-token: write

concurrency: release-web

jobs:
  release:
    runs-on: ubuntu-latest
    environment: production
    timeout-minutes: 55
    env:
      BATON_QUEUE_URL: ${{ vars.BATON_QUEUE_URL }}
      # Where you keep Baton: the URL of a tarball from `npm pack`, or a git URL.
      BATON_PACKAGE: ${{ vars.BATON_PACKAGE }}
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 24

      - run: npm install --global "./$(npm pack --silent "$BATON_PACKAGE")"

      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.BATON_SENDER_ROLE }}
          aws-region: eu-west-1

      # The job fails unless the Release succeeds. Running it again follows the same Release.
      # A cancelled job signals only the step's own process, which `exec` makes baton. It then aborts the Release.
      - name: Release and wait
        run: >-
          exec baton start deploy/web --cluster prod --namespace shop
          --image "app=registry.example/web:$GITHUB_SHA"
          --name "web-$GITHUB_RUN_ID" --id "run-$GITHUB_RUN_ID"
          --wait --timeout 45m --abort-on-timeout --on-signal abort
