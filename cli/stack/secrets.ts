import { isMap } from "../../kube/json.ts";
import { printable } from "../../kube/text.ts";

const HIDDEN = "[secret]";
/** A shorter secret is hidden only where it is a whole value: it would be found in every other word. */
const SHORTEST_IN_TEXT = 3;
/** Fields that hold one of berth's own fixed words. */
const FIXED_WORDS = new Set(["level", "topic", "consent", "verdict", "state", "status", "class", "operation"]);

/** Gives a copy of any plain data, with the secrets in its texts replaced. */
export type Hide = <T>(data: T) => T;

export function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value.trim()];
  return Array.isArray(value) || isMap(value) ? Object.values(value).flatMap(textsIn) : [];
}

/** A taint or a selector is shown in parts and respelled, and a message may quote or escape a value. */
function spellingsOf(secret: string): string[] {
  const [, key, value] = /^([^=:\s]+)(?:=([^=:\s]*))?:\w+$/.exec(secret) ?? /^([^=\s]+)=([^=\s]+)$/.exec(secret) ?? [];
  const parts = [secret, ...secret.split("\n"), key ?? "", value ?? ""].map((part) => part.trim());
  return parts.flatMap((part) => [part, printable(part), JSON.stringify(part).slice(1, -1)]);
}

/**
 * Pulumi marks a whole key, or a whole input, if any value in it is a secret. Whatever of that the stack file spells
 * out is public, and all the rest is hidden. That covers the secrets of the last `up` too.
 */
export function hiding(marked: readonly string[], inTheClear: readonly string[]): Hide {
  const known = new Set(inTheClear.flatMap(spellingsOf));
  const spellings = marked.filter((text) => !known.has(text)).flatMap(spellingsOf);
  const secrets = new Set(spellings.filter((text) => text !== "" && !known.has(text)));
  if (secrets.size === 0) return (data) => data;

  const long = [...secrets].filter(({ length }) => length >= SHORTEST_IN_TEXT).sort((a, b) => b.length - a.length);
  const inText = new RegExp(long.map((text) => text.replace(/[^\w\s]/g, "\\$&")).join("|") || "(?!)", "g");
  function hideText(text: string): string {
    if (secrets.has(text)) return HIDDEN;
    const hideValue = (found: string, value: string): string => (secrets.has(value) ? `=${HIDDEN}` : found);
    return text.replace(inText, HIDDEN).replace(/=([\w.-]+)/g, hideValue);
  }
  function hide(data: unknown): unknown {
    if (typeof data === "string") return hideText(data);
    if (Array.isArray(data)) return data.map(hide);
    if (!isMap(data)) return data;
    return Object.fromEntries(
      Object.entries(data).map(([key, field]) => {
        if (key === "labels" && isMap(field)) return [key, hideLabels(field)];
        return [key, FIXED_WORDS.has(key) ? field : hide(field)];
      }),
    );
  }
  function hideLabels(labels: object): object {
    return Object.fromEntries(Object.entries(labels).map(([key, value]) => [hideText(key), hide(value)]));
  }
  return hide as Hide;
}
