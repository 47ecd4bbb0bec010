import { digest } from "../../../core/kubernetes/values.ts";
import type { Backends } from "../../../core/model/router.ts";
import type { Ingress } from "../ingress.ts";
import { ACTION_PREFIX, type Path, pathsOf, USE_ANNOTATION } from "./actions.ts";

/** An annotation's name has 63 characters after the slash, and `transforms.` takes eleven. */
const MAX_ACTION_NAME = 52;

/** The controller finds these by the backend's name, so a path would lose them, a limit on source IPs included. */
const BY_BACKEND_NAME = ["alb.ingress.kubernetes.io/conditions.", "alb.ingress.kubernetes.io/transforms."];

/** The edit that an Ingress needs where it points at the Service directly, and so has no weight to change. */
export function directBackendProblem(ingress: Ingress, { stable, replaces }: Backends): string | undefined {
  const direct = pathsOf(ingress).filter(
    ({ name, port }) => port !== USE_ANNOTATION && [stable, replaces].includes(name),
  );
  if (direct.length === 0) return undefined;
  const edits = direct.map((path) => ({ path, action: actionName(path, ingress) }));
  const annotations = edits.flatMap(({ path, action }) => [
    `    ${ACTION_PREFIX}${action}: '${forwardTo(path)}'`,
    ...BY_BACKEND_NAME.flatMap((prefix) => {
      const text = ingress.metadata.annotations?.[prefix + path.name];
      return text === undefined ? [] : `    ${prefix}${action}: ${JSON.stringify(text)}`;
    }),
  ]);
  return [
    `it points at the Service ${direct[0]?.name} directly, and only a forward action has weights; make this edit once:`,
    "  metadata.annotations:",
    ...new Set(annotations),
    ...edits.flatMap(({ path, action }) => [
      `  ${path.place}:`,
      `    service: {name: ${action}, port: {name: ${USE_ANNOTATION}}}`,
    ]),
  ].join("\n");
}

function actionName({ name, port }: Path, { metadata }: Ingress): string {
  const plain = `${name}-${port}`;
  const fits = plain.length <= MAX_ACTION_NAME && metadata.annotations?.[ACTION_PREFIX + plain] === undefined;
  return fits ? plain : `${plain.slice(0, MAX_ACTION_NAME - 9)}-${digest(plain)}`;
}

function forwardTo({ name, port }: Path): string {
  const targetGroups = [{ serviceName: name, servicePort: port, weight: 100 }];
  return JSON.stringify({ type: "forward", forwardConfig: { targetGroups } });
}
