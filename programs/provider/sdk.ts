import type { Resource } from "@pulumi/pulumi";
import * as log from "@pulumi/pulumi/log/index.js";
import { main, type Provider } from "@pulumi/pulumi/provider/index.js";
import { specialSecretSig, specialSigKey, unknownValue } from "@pulumi/pulumi/runtime/rpc.js";
import { resetOptions } from "@pulumi/pulumi/runtime/settings.js";
import { isMap } from "../../base/json.ts";
import { textsIn } from "../../core/report/redact.ts";

// All that berth has to know of the insides of Pulumi's SDK.

/** Properties as they travel. `provider.main` hands over secrets still wrapped, and unknown values as a marker. */
export type Wire = Record<string, unknown>;

function isWrapped(value: unknown): value is { value: unknown } {
  return isMap(value) && value[specialSigKey] === specialSecretSig;
}

export function asSecret(value: unknown): unknown {
  return { [specialSigKey]: specialSecretSig, value };
}

export function unwrapped(value: unknown): unknown {
  if (isWrapped(value)) return unwrapped(value.value);
  if (Array.isArray(value)) return value.map(unwrapped);
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, unwrapped(field)]));
}

/** The texts that are secrets, or inside one. */
export function secretsIn(value: unknown): string[] {
  if (isWrapped(value)) return textsIn(unwrapped(value));
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(secretsIn) : [];
}

/** The keys, and the texts that are no secrets. */
export function openTextsIn(value: unknown): string[] {
  if (isWrapped(value)) return [];
  if (Array.isArray(value)) return value.flatMap(openTextsIn);
  return isMap(value) ? Object.entries(value).flatMap(([key, field]) => [key, ...openTextsIn(field)]) : textsIn(value);
}

/** Whether a preview does not know some of the value yet. */
export function hasUnknowns(value: unknown): boolean {
  return textsIn(value).includes(unknownValue);
}

/** The SDK cannot send a field that is undefined. */
export function toWire(properties: object): Wire {
  return JSON.parse(JSON.stringify(properties)) as Wire;
}

/** An error with which the engine stores a resource all the same. It stores the reasons too, and in the clear. */
export function partialFailure(id: string, properties: Wire): Error {
  const reason = "the run did not finish";
  return Object.assign(new Error(reason), { id, properties, reasons: [reason] });
}

/** Logs to the engine, under a resource. A status is replaced by the next. */
export function logAs(urn: string, severity: "status" | "info" | "warn" | "error", message: string): Promise<void> {
  // The log reads nothing of a resource but its URN.
  const resource = { urn: { promise: () => Promise.resolve(urn) } } as unknown as Resource;
  return log[severity === "status" ? "info" : severity](message, resource, undefined, severity === "status");
}

/** Serves the provider that `create` makes for the engine at some address. */
export function serve(create: (engineAddress: string) => Provider): Promise<void> {
  const args = process.argv.slice(2);
  const engineAddress = args.at(-1) ?? "";
  // `main` does not connect the log to the engine.
  resetOptions("", "", 1, engineAddress, "", false, "");
  // It also prints a stack trace for each error, besides handing it to the engine.
  console.error = () => undefined;
  return main(create(engineAddress), args);
}
