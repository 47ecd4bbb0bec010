/** Undefined if the text is not JSON. The parser's own error is dropped: it quotes the text, which may be a secret. */
export function tryParseJson(text: string, reviver?: (key: string, value: unknown) => unknown): unknown {
  try {
    return JSON.parse(text, reviver);
  } catch {
    return undefined;
  }
}
