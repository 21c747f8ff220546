import { isMap } from "../../../base/json.ts";
import { printable } from "../../../base/text.ts";

const HIDDEN = "[secret]";
/** A shorter secret is hidden only where it is a whole value: it would be found in every other word. */
const SHORTEST_IN_TEXT = 3;
/** Fields that hold one of berth's own fixed words. */
const FIXED_WORDS = new Set(["level", "topic", "consent", "verdict", "state", "status", "class", "operation"]);

/** Gives a copy of any plain data, with the secrets in its texts replaced. */
export type Hide = <T>(data: T) => T;

const fieldsOf = (value: unknown): [string, unknown][] =>
  typeof value === "object" && value !== null ? Object.entries(value) : [];

function textsIn(value: unknown): string[] {
  return typeof value === "string" ? [value.trim()] : fieldsOf(value).flatMap(([, field]) => textsIn(field));
}

function keysIn(value: unknown): string[] {
  return fieldsOf(value).flatMap(([key, field]) => [...(isMap(value) ? [key] : []), ...keysIn(field)]);
}

/** The texts of `value` at the places where the stack file has ciphertext. */
function encryptedIn(value: unknown, written: unknown): string[] {
  if (isMap(written) && Object.keys(written).join() === "secure") return textsIn(value);
  const counterparts = new Map(fieldsOf(written));
  return fieldsOf(value).flatMap(([key, field]) => encryptedIn(field, counterparts.get(key)));
}

/** A taint or a selector is shown in parts and respelled, and a message may quote or escape a value. */
function spellingsOf(secret: string): string[] {
  const [, key, value] = /^([^=:\s]+)(?:=([^=:\s]*))?:\w+$/.exec(secret) ?? /^([^=\s]+)=([^=\s]+)$/.exec(secret) ?? [];
  const parts = [secret, ...secret.split("\n"), key ?? "", value ?? ""].map((part) => part.trim());
  return parts.flatMap((part) => [part, printable(part), JSON.stringify(part).slice(1, -1)]);
}

/**
 * Pulumi marks a whole key, or a whole input, if any value in it is a secret. So of each marked config, all that the
 * stack file does not spell out is hidden. That covers a secret of the last `up` that has left the file since.
 */
export function hiding(marked: readonly unknown[], written: unknown): Hide {
  const known = new Set([...textsIn(written), ...keysIn(written)].flatMap(spellingsOf));
  const certain = marked.flatMap((config) => encryptedIn(config, written));
  const possible = [...certain, ...textsIn(marked).filter((text) => !known.has(text))];
  const parts = possible.flatMap(spellingsOf).filter((text) => !known.has(text));
  const secrets = new Set([...certain, ...parts].filter(Boolean));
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
