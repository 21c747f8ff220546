import { isMap } from "../../../base/json.ts";
import { textsIn } from "../../../core/report/redact.ts";

// What `pulumi stack export --show-secrets` prints.

const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";

export interface Resource {
  urn: string;
  type: string;
  inputs?: Record<string, unknown>;
  outputs?: Record<string, unknown>;
  /** It has been replaced, and waits to be deleted. */
  delete?: boolean;
  /** The URN of a resource whose deletion makes its own unnecessary. */
  deletedWith?: string;
}

/** A secret is still wrapped, with its value as JSON. */
export function isSecret(value: unknown): value is { plaintext: string } {
  return isMap(value) && SIGNATURE_KEY in value && typeof value["plaintext"] === "string";
}

export function unwrapped(value: unknown): unknown {
  if (isSecret(value)) return unwrapped(JSON.parse(value.plaintext));
  if (Array.isArray(value)) return value.map(unwrapped);
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, unwrapped(field)]));
}

/** The texts that are secrets, or inside one. */
export function secretsIn(value: unknown): string[] {
  if (isSecret(value)) return textsIn(unwrapped(value));
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(secretsIn) : [];
}
