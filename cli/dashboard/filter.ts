// The page filters at each keystroke, and the server filters the history, which is too long to send.
import type { Filter, Summary } from "./api.ts";

export function matching({ search = "", phase }: Filter): (summary: Summary) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return (summary) => {
    const { address, targets, images, keywords, concerns } = summary;
    if (phase && phase !== summary.phase && phase !== summary.group) return false;
    if (words.length === 0) return true;
    const path = `${address.cluster}/${address.namespace}/${address.name} ${address.kind}/${address.name}`;
    const text = [path, ...targets, ...images, ...keywords, ...concerns.map(({ label }) => label)]
      .join(" ")
      .toLowerCase();
    return words.every((word) => text.includes(word));
  };
}
