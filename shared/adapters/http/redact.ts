/** Servers echo credentials cut short or escaped, so any run of this many of their characters is hidden. */
const RUN = 8;

export function redact(text: string, secrets: Iterable<string>): string {
  const hidden = new Array<boolean>(text.length).fill(false);
  for (const secret of [...secrets].flatMap(spellings)) {
    const run = Math.min(RUN, secret.length);
    for (let at = 0; at + run <= text.length; at++) {
      if (secret.includes(text.slice(at, at + run))) hidden.fill(true, at, at + run);
    }
  }
  return hidden.map((hide, at) => (hide ? (hidden[at - 1] ? "" : "[redacted]") : text[at])).join("");
}

function spellings(secret: string): string[] {
  const bytes = Buffer.from(secret);
  return [secret, encodeURIComponent(bytes.toString()), JSON.stringify(secret).slice(1, -1), bytes.toString("base64")];
}
