import { isMap } from "../../base/json.ts";
import { printable } from "../../base/text.ts";

export const HIDDEN = "[secret]";
/** A shorter secret is hidden only where it is a whole value: it would be found in every other word. */
const SHORTEST_IN_TEXT = 3;
/** Fields that hold one of berth's own fixed words. */
const FIXED_WORDS = new Set(["code", "level", "topic", "consent", "verdict", "state", "status", "class", "operation"]);

/** Gives a copy of any plain data, with the secrets in its texts replaced. */
export type Redact = <T>(data: T) => T;

export interface Secrets {
  /** Values that are marked as secret now. */
  certain: readonly string[];
  /** Values that were, or may be. */
  possible?: readonly string[];
  /** What the settings spell out in the open. Only a certain secret is hidden although it is among these. */
  open?: readonly string[];
}

export function joinSecrets(...sources: readonly (Secrets | undefined)[]): Secrets {
  const all = (field: keyof Secrets): string[] => sources.flatMap((source) => source?.[field] ?? []);
  return { certain: all("certain"), possible: all("possible"), open: all("open") };
}

/** Every text in some data, and with `withKeys` every key of its maps. */
export function textsIn(value: unknown, withKeys = false): string[] {
  if (typeof value === "string") return [value.trim()];
  const fields = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return fields.flatMap(([key, field]) => [...(withKeys && isMap(value) ? [key] : []), ...textsIn(field, withKeys)]);
}

/** A taint or a selector is shown in parts and respelled, and a message may quote or escape a value. */
function spellingsOf(secret: string): string[] {
  const [, key, value] = /^([^=:\s]+)(?:=([^=:\s]*))?:\w+$/.exec(secret) ?? /^([^=\s]+)=([^=\s]+)$/.exec(secret) ?? [];
  const parts = [secret, ...secret.split("\n"), key ?? "", value ?? ""].map((part) => part.trim());
  return parts.flatMap((part) => [part, printable(part), JSON.stringify(part).slice(1, -1)]);
}

export function redactor({ certain, possible = [], open = [] }: Secrets): Redact {
  if (certain.length + possible.length === 0) return (data) => data;
  const known = new Set(open.flatMap(spellingsOf));
  const parts = [...certain, ...possible.filter((text) => !known.has(text))].flatMap(spellingsOf);
  const secrets = new Set([...certain, ...parts.filter((text) => !known.has(text))].filter(Boolean));

  const long = [...secrets].filter(({ length }) => length >= SHORTEST_IN_TEXT).sort((a, b) => b.length - a.length);
  const inText = new RegExp(long.map((text) => text.replace(/[^\w\s]/g, "\\$&")).join("|") || "(?!)", "g");
  function redactText(text: string): string {
    if (text === HIDDEN || secrets.has(text)) return HIDDEN;
    const redactValue = (value: string): string => (secrets.has(value) ? HIDDEN : value);
    return text.replace(inText, HIDDEN).replace(/(?<==|value: ")[\w.-]+/g, redactValue);
  }
  function redactLabels(labels: object): object {
    return Object.fromEntries(Object.entries(labels).map(([key, value]) => [redactText(key), redact(value)]));
  }
  function redact(data: unknown): unknown {
    if (typeof data === "string") return redactText(data);
    if (Array.isArray(data)) return data.map(redact);
    if (!isMap(data)) return data;
    return Object.fromEntries(
      Object.entries(data).map(([key, field]) => {
        if (key === "labels" && isMap(field)) return [key, redactLabels(field)];
        return [key, FIXED_WORDS.has(key) ? field : redact(field)];
      }),
    );
  }
  return redact as Redact;
}
