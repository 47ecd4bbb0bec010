#!/bin/sh
# Starts a Release with nothing but the AWS CLI and sqs:SendMessage. The format is in schemas/request.json.
# The outcome comes as an event whose requestId is this id. A refused request is in: baton dlq list
set -eu

url=${BATON_QUEUE_URL:?set it to the output RequestsQueueUrl, or to what baton dev prints}

# The AWS CLI calls AWS whatever the queue's URL says, so it has to be pointed at baton dev.
set --
case $url in http://127.0.0.1:*) set -- --endpoint-url "${url%/*/*}" --region us-east-1 --no-sign-request ;; esac

# The URL of baton dev is a credential, and other users can read a command's arguments.
input=$(mktemp)
trap 'rm "$input"' EXIT
printf '{"QueueUrl": "%s"}' "$url" >"$input"

aws sqs send-message "$@" --cli-input-json "file://$input" --message-body '
{
  "action": "START",
  "id": "shop-web-v2",
  "namespace": "shop",
  "name": "web-v2",
  "spec": {
    "target": {"name": "web"},
    "change": {"images": {"app": "registry.example/web:2"}},
    "strategy": {"canary": {"steps": [{"setWeight": 20}, {"pause": {"duration": "10m"}}]}}
  }
}
'
