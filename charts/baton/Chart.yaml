apiVersion: v2
name: baton
description: Runs `baton serve`. Run `baton install` first, for the CRDs, roles and admission policies.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
