import { isMap, type Json } from "../../base/json.ts";
import { placeOf } from "../../base/slot.ts";
import { refTo } from "../../kube/collections.ts";
import type { KubeObject } from "../../kube/objects.ts";
import type { Cause, Change } from "../report/change.ts";
import { DEFAULT_IMAGE } from "../settings/image.ts";
import { type Address, isAt } from "./address.ts";
import { type Difference, difference, narrowed } from "./differences.ts";
import { inexactFields } from "./exact-fields.ts";
import { differingFields, type Field, fieldSlot, fieldValue, isWithin, writersOf } from "./fields.ts";
import { codeFields, digestOf, hasOwnName, type Install, type Setting } from "./install.ts";
import { isFixed, type Manifest } from "./manifest.ts";
import { COMPONENT_ANNOTATION, DIGEST_ANNOTATION } from "./marks.ts";
import { PULL_SECRETS, pullSecretsOf } from "./pull-secrets.ts";

// What a plan shows of berth's own objects.

const DIGEST: Field = ["metadata", "annotations", DIGEST_ANNOTATION];
const COMPONENT: Field = ["metadata", "annotations", COMPONENT_ANNOTATION];
/** 0.1.0 wrote this, and no digest. */
const PULUMI_HINT: Field = ["metadata", "annotations", "pulumi.com/patchFieldManager"];
/** The slot of a bundle that comes or goes because the program's code is another. */
const codeSlot = ({ program }: Install): string => `${program} code`;

function changesAt({ collection, name }: Address, cause: Cause, differences: readonly Difference[]): Change[] {
  return differences.map((each) => ({ object: refTo(collection, name), ...each, cause, isSecret: false }));
}

export function creation(address: Address): Change[] {
  return changesAt(address, "created", [{ slot: "object", to: "present" }]);
}

export function deletion(address: Address): Change[] {
  return changesAt(address, "deleted", [{ slot: "object", from: "present" }]);
}

export function formerBundleChanges(install: Install, address: Address): Change[] {
  return changesAt(address, "deleted", [{ slot: codeSlot(install), from: "former" }]);
}

/** For an object that is not there. A bundle that the live workload does not use yet is a new version's. */
export function missingObjectChanges(install: Install, manifest: Manifest, workload: KubeObject | undefined): Change[] {
  const fields = codeFields(install);
  const [image, code] = [fields.image, fields.code].map((field) => fieldValue(manifest.object, field));
  if (image !== undefined) return changesAt(manifest, "created", [{ slot: "image", to: image }]);
  const isNewCode = code !== undefined && workload && fieldValue(workload, fields.volume) !== manifest.name;
  return isNewCode ? changesAt(manifest, "created", [{ slot: codeSlot(install), to: "current" }]) : creation(manifest);
}

const digested = (code: Json | undefined): string | undefined =>
  typeof code === "string" ? digestOf(code) : undefined;

/** The fields that have lines of their own, and the cause of a change that is no drift. */
function shownFields(install: Install): Setting[] {
  const { image, volume, version, code } = codeFields(install);
  return [
    [image, "wanted", (from, to) => difference("image", from, to)],
    [volume, "wanted", (from, to) => difference(install.program, from, to)],
    [version, "wanted", (from, to) => difference("version", from, to)],
    ...install.settings,
    [code, "drift", (from, to) => difference("digest", digested(from), digested(to))],
    [COMPONENT, "wanted", (from, to) => difference(fieldSlot(COMPONENT), from, to)],
  ];
}

/** A value that berth wrote and that still stands can differ only because another one is wanted now. */
function variableChanges(install: Install, manifest: Manifest, live: KubeObject): Change[] {
  return shownFields(install).flatMap(([field, cause, compare]) => {
    const [from, to] = [fieldValue(live, field), fieldValue(manifest.object, field)];
    if (to === undefined || from === to) return [];
    return changesAt(manifest, writersOf(live, field).berth ? cause : "drift", compare(from, to));
  });
}

function isAsLastApplied({ object }: Manifest, live: KubeObject): boolean {
  return fieldValue(live, DIGEST) === fieldValue(object, DIGEST);
}

/** Secrets that somebody else has added stay, and are not shown. */
function pullSecretChanges(manifest: Manifest, live: KubeObject): Change[] {
  const wanted = pullSecretsOf(manifest.object);
  const had = pullSecretsOf(live).filter(
    (item) => wanted.includes(item) || writersOf(live, [...PULL_SECRETS, { item }]).berth,
  );
  const found = difference("imagePullSecrets", had.join() || undefined, wanted.join() || undefined);
  return changesAt(manifest, isAsLastApplied(manifest, live) ? "drift" : "wanted", found);
}

/**
 * Tells whether a fixed field differs because berth's manifest is a new one. It does not if the digest is the same, or
 * if somebody else has written the field. 0.1.0 left no digest, and there a field that is gone counts as removed.
 */
function isNewInManifest(manifest: Manifest, live: KubeObject, field: Field): boolean {
  const { berth, others } = writersOf(live, field);
  return !isAsLastApplied(manifest, live) && !others && (berth || fieldValue(live, DIGEST) !== undefined);
}

function fixedChanges(install: Install, manifest: Manifest, live: KubeObject): Change[] {
  const inexact = inexactFields(manifest, live);
  const shownElsewhere = [DIGEST, COMPONENT, PULL_SECRETS, ...inexact];
  const differing = differingFields(manifest.object, live).filter(
    (field) => isFixed(install, field) && !shownElsewhere.some((other) => isWithin(field, other)),
  );
  return [...differing, ...inexact].flatMap((field) => {
    const [from, to] = [fieldValue(live, field), fieldValue(manifest.object, field)];
    const whole = difference(fieldSlot(field), from, to);
    const cause = isNewInManifest(manifest, live, field) ? "wanted" : "drift";
    return changesAt(manifest, cause, isMap(to) ? whole : whole.flatMap(narrowed));
  });
}

/** How an object differs from its manifest. None means that it need not be applied. */
export function objectChanges(install: Install, manifest: Manifest, live: KubeObject): Change[] {
  const changes = [
    ...variableChanges(install, manifest, live),
    ...(isAt(manifest, install.workload) ? pullSecretChanges(manifest, live) : []),
    ...fixedChanges(install, manifest, live),
  ];
  if (changes.length > 0 || isAsLastApplied(manifest, live)) return changes;
  // A field that berth no longer sets, such as 0.1.0's hints to Pulumi, goes with the next apply.
  const isEarlier = [DIGEST, PULUMI_HINT].some((field) => writersOf(live, field).berth);
  const from = fieldValue(live, DIGEST) === undefined ? undefined : "old digest";
  return changesAt(manifest, isEarlier ? "record" : "drift", difference(fieldSlot(DIGEST), from, "new digest"));
}

/**
 * Whether a change comes with a new version of berth alone: its code, its default image or its manifests. `settings`
 * are the keys under which the stack's own choices are shown.
 */
export function isUpgradeOf(install: Install, settings: readonly string[], change: Change): boolean {
  const { object, slot, to, cause } = change;
  if (!hasOwnName(install, object)) return false;
  if (slot === codeSlot(install) || cause === "record") return true;
  const isSetting = ["image", "imagePullSecrets", ...settings].includes(placeOf(slot).path[0] ?? "");
  return cause === "wanted" && (to === DEFAULT_IMAGE || !(isSetting || slot === fieldSlot(COMPONENT)));
}
