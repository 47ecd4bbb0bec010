# Health checks for Argo CD. Merge them into its settings:
#   kubectl -n argocd patch configmap argocd-cm --patch-file argocd-cm.yaml
data:
  resource.customizations.health.baton.dev_Release: |
    local status = obj.status or {}
    local byPhase = {
      Succeeded = "Healthy", Paused = "Suspended",
      Aborting = "Degraded", Aborted = "Degraded", Superseded = "Degraded", Failed = "Degraded",
    }
    return { status = byPhase[status.phase or ""] or "Progressing", message = status.message or "Waiting for Baton." }

  resource.customizations.health.baton.dev_ReleasePolicy: |
    local status = obj.status or {}
    local ready = (status.conditions or {})[1]
    if not ready or status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Baton." }
    end
    local byReason = { Armed = "Healthy", Valid = "Healthy", Invalid = "Degraded" }
    return { status = byReason[ready.reason] or "Progressing", message = ready.message }

  # This takes the place of Argo CD's own check for every Deployment, which calls any paused one Suspended.
  resource.customizations.health.apps_Deployment: |
    local labels = obj.metadata.labels or {}
    local status = obj.status or {}
    local updated = status.updatedReplicas or 0
    local function health(state, message) return { status = state, message = message } end

    if labels["baton.dev/hold"] then return health("Progressing", "A Baton Release is in flight.") end
    if obj.spec.paused and not labels["baton.dev/trigger"] then return health("Suspended", "It is paused.") end
    if (status.observedGeneration or 0) < obj.metadata.generation then
      return health("Progressing", "Kubernetes has not seen the last edit yet.")
    end
    if obj.spec.paused and updated < (status.replicas or 0) then
      if tonumber(labels["baton.dev/rejected"] or "0") == obj.metadata.generation then
        return health("Degraded", "Baton rejected this template; see: baton status deploy/" .. obj.metadata.name)
      end
      return health("Progressing", "Baton holds this template for a Release.")
    end
    if obj.spec.paused and not labels["baton.dev/paused-by"] then return health("Suspended", "It is paused.") end
    for _, condition in ipairs(status.conditions or {}) do
      if condition.reason == "ProgressDeadlineExceeded" then return health("Degraded", condition.message) end
    end
    if updated < (obj.spec.replicas or 1) or updated < (status.replicas or 0) or (status.availableReplicas or 0) < updated then
      return health("Progressing", "Its pods are being replaced or started.")
    end
    return health("Healthy", "")

  # Argo CD's own check calls a StatefulSet Healthy while its partition holds back a template.
  resource.customizations.health.apps_StatefulSet: |
    local labels = obj.metadata.labels or {}
    local status = obj.status or {}
    local replicas = obj.spec.replicas or 1
    local function health(state, message) return { status = state, message = message } end

    if labels["baton.dev/hold"] then return health("Progressing", "A Baton Release is in flight.") end
    if (status.observedGeneration or 0) < obj.metadata.generation then
      return health("Progressing", "Kubernetes has not seen the last edit yet.")
    end
    local updated = status.updatedReplicas or 0
    if labels["baton.dev/trigger"] and updated < replicas and status.currentRevision ~= status.updateRevision then
      if tonumber(labels["baton.dev/rejected"] or "0") == obj.metadata.generation then
        return health("Degraded", "Baton rejected this template; see: baton status sts/" .. obj.metadata.name)
      end
      return health("Progressing", "Baton holds this template for a Release.")
    end
    local strategy = obj.spec.updateStrategy or {}
    local kept = strategy.type == "OnDelete" and replicas or (strategy.rollingUpdate or {}).partition or 0
    if updated < replicas - kept or (status.readyReplicas or 0) < replicas then
      return health("Progressing", "Its pods are being replaced or started.")
    end
    return health("Healthy", "")
