import { isMap } from "../../base/json.ts";

// How the engine marks a secret on the wire. `provider.main` hands such values over as they come.
const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";
const SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270";

export function reveal(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(reveal);
  if (!isMap(value)) return value;
  if (value[SIGNATURE_KEY] === SECRET_SIGNATURE) return reveal(value["value"]);
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, reveal(field)]));
}
