import { hash } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { UserError } from "../../../base/errors.ts";
import { readText } from "../../../base/files.ts";
import { valueAt } from "../../../base/json.ts";
import { PACKAGE } from "../../../base/package.ts";
import { listNames } from "../../../base/text.ts";
import { shortName } from "../stack/workspace.ts";
import type { SavedStack } from "./stack-plan.ts";

const FORMAT = 1;

/** It tells of damage, and is no signature. */
function checksumOf(stacks: unknown): string {
  return hash("sha256", JSON.stringify(stacks ?? null));
}

export function writePlanFile(path: string, stacks: readonly SavedStack[]): Promise<void> {
  const contents = { format: FORMAT, berth: PACKAGE.version, checksum: checksumOf(stacks), stacks };
  return writeFile(path, `${JSON.stringify(contents, undefined, 2)}\n`);
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    return undefined; // the caller says that it is damaged
  }
}

export function readPlanFile(path: string): SavedStack[] {
  const contents = parsed(readText(path));
  const [format, checksum, stacks] = ["format", "checksum", "stacks"].map((key) => valueAt(contents, [key]));
  if (typeof format === "number" && format > FORMAT)
    throw new UserError("damagedRecord", `The plan ${path} has format ${format}, from a newer berth. Upgrade berth.`);
  if (format === FORMAT && checksum === checksumOf(stacks)) return stacks as unknown as SavedStack[];
  throw new UserError(
    "damagedRecord",
    `${path} is damaged, or is not a saved plan. Create one with berth review --save-plan.`,
  );
}

/** `prod` and `acme/prod` may be one stack, for two users. The provider tells by the cluster and the owner. */
export function savedStackFor(name: string, stacks: readonly SavedStack[]): SavedStack {
  const saved =
    stacks.find(({ stack }) => stack === name) ?? stacks.find(({ stack }) => shortName(stack) === shortName(name));
  if (saved) return saved;
  throw new UserError(
    "refused",
    `The plan is not for this stack, but for ${listNames(stacks.map(({ stack }) => stack))}.`,
  );
}
