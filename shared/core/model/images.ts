import type { ImageChange } from "../../contract/events.ts";
import { differences } from "../kubernetes/differences.ts";
import type { StoredRelease } from "./release.ts";

/** In a list from the `inspect` function a Release has its `images` in place of its templates. */
type Listed = Pick<StoredRelease, "spec" | "status"> & { readonly images?: ImageChange[] };

const IMAGE = /^spec\.(?:containers|initContainers)\[([^\]]+)\]\.image$/;

/** The container whose image stands at this path of a pod template, if one does. */
export function containerAt(path: string): string | undefined {
  return IMAGE.exec(path)?.[1];
}

/** The images that a Release changes. Before its claim only the new ones are known. */
export function imageChanges({ spec, status, images }: Listed): ImageChange[] {
  if (images) return images;
  const { stable, next } = status?.templates ?? {};
  if (!next) return Object.entries(spec.change?.images ?? {}).map(([container, to]) => ({ container, to }));
  return differences(stable, next).flatMap(({ path, from, to }) => {
    const container = containerAt(path);
    return container ? { container, from: String(from), to: String(to) } : [];
  });
}

/** "web:1 → web:2, proxy:7 → proxy:8". */
export function describeImages(images: readonly ImageChange[]): string {
  return images.map(({ from, to }) => (from ? `${from} → ${to}` : to)).join(", ");
}
