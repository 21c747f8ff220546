import { isMap, type Json, valueAt } from "../../../base/json.ts";
import type { KubeObject, Node } from "../../../kube/objects.ts";
import type { DiskClass } from "./config.ts";
import { RESULTS } from "./keys.ts";

export interface PublishedDisk {
  /** Such as `/dev/sdb`. It holds until the next reboot. */
  path: string;
  /** The WWID, else the serial number, else the place on the bus. */
  id: string;
  /** The same on each node that the disk is attached to. A disk with no ID that is unique in the world has none. */
  fingerprint?: string;
  class: DiskClass;
  /** In bytes. */
  size: number;
  /** Why the disk is not free. A free disk has none. */
  reason?: string;
}

/** What an agent wrote on its Node. The text comes from the node, so whoever shows it must escape it. */
export interface Published {
  disks: PublishedDisk[];
  /** The boot during which the disks were scanned. */
  bootId: string;
  /** The node has rebooted since the scan, so the paths may now name other disks. */
  isStale: boolean;
  validation: { status: "validating" | "passed" | "failed"; reasons: string[]; version?: string; since?: string };
}

/** Undefined if the annotation is missing or does not parse. */
export function jsonAnnotation({ metadata }: KubeObject, key: string): Json | undefined {
  try {
    return JSON.parse(metadata.annotations?.[key] ?? "") as Json;
  } catch {
    return undefined;
  }
}

function itemsOf(list: Json | undefined): readonly unknown[] {
  return Array.isArray(list) ? list : [];
}

export function textsOf(list: Json | undefined): string[] {
  return itemsOf(list).filter((item) => typeof item === "string");
}

export function textsIn(object: KubeObject, key: string): string[] {
  return textsOf(jsonAnnotation(object, key));
}

function isDisk(item: unknown): item is PublishedDisk {
  if (!isMap(item)) return false;
  const { path, id, size, reason = "", fingerprint = "" } = item;
  const hasClass = ["hdd", "ssd", "nvme"].some((known) => known === item["class"]);
  return (
    hasClass && typeof size === "number" && [path, id, reason, fingerprint].every((field) => typeof field === "string")
  );
}

/** Undefined if no agent has reported on this node. */
export function readPublished(node: Node): Published | undefined {
  const scan = jsonAnnotation(node, RESULTS.scan);
  const bootId = valueAt(scan, ["bootId"]);
  if (typeof bootId !== "string") return undefined;

  const annotations = node.metadata.annotations ?? {};
  const outcome = annotations[RESULTS.errors] === "none" ? "passed" : "failed";
  const currentBoot = node.status?.nodeInfo?.bootID;
  return {
    disks: itemsOf(valueAt(scan, ["disks"])).filter(isDisk),
    bootId,
    isStale: Boolean(currentBoot) && currentBoot !== bootId,
    validation: {
      status: annotations[RESULTS.progress] === "validated" ? outcome : "validating",
      reasons: textsIn(node, RESULTS.reasons),
      version: annotations[RESULTS.version],
      since: annotations[RESULTS.timestamp],
    },
  };
}
