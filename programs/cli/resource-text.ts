import { listNames } from "../../base/text.ts";
import type { ResourceChange } from "./stack/preview.ts";

export function resourceText({ kind, name, operation, fields }: ResourceChange): string {
  return `${kind} ${name}: ${operation}${fields.length > 0 ? ` (${listNames(fields, 5)})` : ""}`;
}
