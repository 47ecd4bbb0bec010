import { dnsLabel, flag, percent } from "../../../shared/contract/fields.ts";
import type { CanaryStep } from "../../../shared/contract/strategy.ts";
import type { Field } from "../field.ts";
import { goDuration, headerMatch, INEXACT_MATCH, stepRefusal, whole } from "../values.ts";
import { analysisOf, type Context } from "./analysis.ts";

/** A step that cannot be carried over becomes a pause, so that nothing after it starts unattended. */
export function stepsOf(list: Field, context: Context): CanaryStep[] {
  const headerRoutes = new Set<string>();
  return list.items().flatMap((step) => {
    const [action] = step.entries();
    if (!action) throw step.invalid("is empty; write pause: {} for a pause without end");
    return stepOf(action, context, headerRoutes) ?? { pause: {} };
  });
}

function stepOf(action: Field, context: Context, headerRoutes: Set<string>): CanaryStep | [] | undefined {
  const refusal =
    /^set(CanaryScale|HeaderRoute|MirrorRoute)$/.test(action.key) && stepRefusal(action.key, context.names.routers);
  if (refusal) return action.refuse(refusal);
  switch (action.key) {
    case "setWeight":
      if (Number(action.value) > 100) return action.refuse("Baton's weights are percents, up to 100");
      return { setWeight: action.need(percent) };
    case "pause":
      return { pause: { duration: action.at("duration").read(goDuration) } };
    case "analysis": {
      const analysis = analysisOf(action, context);
      return analysis && { analysis };
    }
    case "setCanaryScale":
      return scaleStep(action);
    case "setHeaderRoute":
      return headerStep(action, headerRoutes);
    case "setMirrorRoute":
      return mirrorStep(action);
    case "experiment":
      return action.refuse("Baton runs no experiments; a compare metric tests the canary against stable");
    default:
      return action.refuse("Baton has no such step; a gate can call a service of yours");
  }
}

function scaleStep(scale: Field): CanaryStep | undefined {
  if (scale.at("matchTrafficWeight").read(flag)) return { setCanaryScale: { matchTrafficWeight: true } };
  const replicas = scale.at("replicas").read(whole);
  if (replicas !== undefined) return { setCanaryScale: replicas > 0 ? { replicas } : { weight: 0 } };
  return { setCanaryScale: { weight: scale.at("weight").need(percent) } };
}

function headerStep(route: Field, set: Set<string>): CanaryStep | [] | undefined {
  const name = route.at("name").need(dnsLabel);
  const [match, second] = route.at("match").items();
  if (!match) return set.delete(name) ? { setHeaderRoute: { name } } : [];
  const exact = match.at("headerValue", "exact");
  if (second || !exact.present) return route.at("match").refuse(INEXACT_MATCH);
  set.add(name);
  return { setHeaderRoute: { name, match: headerMatch(match.at("headerName").text(), exact) } };
}

function mirrorStep(route: Field): CanaryStep | undefined {
  route.at("name").text();
  const share = route.at("percentage").read(percent) ?? 100;
  const matches = route.at("match").items();
  if (matches.length === 0) return { setMirrorRoute: { percent: 0 } };
  if (!matches.some(({ value }) => JSON.stringify(value) === '{"path":{"prefix":"/"}}')) {
    return route.at("match").refuse("Baton mirrors a share of all requests, which would include those left out here");
  }
  route.at("match").take();
  return { setMirrorRoute: { percent: share } };
}
