import { UserError } from "../../base/errors.ts";
import type { Seals } from "../../core/overlay/claimed.ts";
import type { Grant } from "../../core/report/consent.ts";
import type { StackContext } from "../../core/steps/stack-context.ts";
import type { ClusterAddress } from "../../kube/address.ts";
import type { Inventory } from "../../planner/inventory.ts";
import type { BerthOutputs, Plan } from "../../planner/plan.ts";

// The properties of a component's two resources, with their secrets unwrapped. Users have these in their state.
// Pulumi shows no property whose name starts with two underscores.

export const CLAIMS_TYPE = "berth:index:Claims";
export const ROLLOUT_TYPE = "berth:index:Rollout";
/** A function that the program calls with a component's `ClusterAddress`. */
export const OFFER_ADDRESS = "berth:index:offerAddress";

const FORMAT = 2;

/** Those settings of a Kubernetes provider that decide which cluster it changes. */
export interface ProviderSettings extends ClusterAddress {
  /** Takes the place of the context's cluster. */
  cluster?: string;
  renderYamlToDirectory?: string;
  /** Its option `envVarMappings` changes where it looks for a kubeconfig. Missing if berth has not seen its options. */
  remapsKubeconfig?: boolean;
  /** Only its context names the cluster, and options that berth has not seen may say in which kubeconfig. */
  isInDoubt?: boolean;
}

/** What the program gives the Claims, or none of it if any fails to resolve. The provider makes a `ClaimsState` of it. */
export interface ClaimsArgs extends ClusterAddress {
  component: string;
  /** Unless the settings name another. */
  owner: string;
  __settings: object;
  __kubernetes?: ProviderSettings;
  /** The IDs of the resources that the component depends on. A preview may not know them. */
  __awaited: string[];
  /** The names of all of berth's components in the program. */
  __declared: string[];
  /** From berth's own program: `Files` as JSON. */
  __files?: string;
}

/** The inputs of the Claims. Its outputs repeat those of its last update, and new credentials alone make none. */
export interface ClaimsState {
  context: string;
  kubeconfig?: string;
  clusterUid: string;
  owner: string;
  component: string;
  allow: Grant[];
  entries: number;
  /** A `StoredInventory` as JSON, because state is indented, and written whole at every step. */
  __inventory: string;
  /** The seals of its claims, as JSON. This is always a secret. Older state has none. */
  __seals?: string;
  /** Here a preview knows them, and no diff shows them. */
  __placements?: Plan["placements"];
}

/** The outputs of the Rollout. Its inputs are the settings, its summary, and its Claims' URN as `__claims`. */
export interface RolloutState {
  summary?: BerthOutputs;
  /** The settings of the last `up` that finished, as JSON. */
  __applied?: string;
  /** Changes with each `up` that does something. It is missing after one that failed. */
  __revision?: string;
}

interface StoredInventory extends Inventory {
  format: number;
  secrets: readonly string[];
}

/** What state says of a component, in whichever format it was written. */
export interface Remembered extends Pick<StackContext, "cluster" | "owner" | "component"> {
  allow: Grant[];
  inventory: Inventory;
  /** The values that were secret then. */
  secrets: readonly string[];
}

export function inventoryText(inventory: Inventory, secrets: readonly string[]): string {
  const claims = inventory.claims.map(({ seals, ...claimed }) => claimed);
  return JSON.stringify({ format: FORMAT, ...inventory, claims, secrets } satisfies StoredInventory);
}

export function sealsText({ claims }: Inventory): string {
  return JSON.stringify(claims.map(({ seals }) => seals));
}

export function rememberedIn(state: ClaimsState): Remembered {
  const { context, kubeconfig, clusterUid: uid, owner, component, allow } = state;
  const { format, secrets, ...inventory } = JSON.parse(state.__inventory) as StoredInventory;
  if (format > FORMAT)
    throw new UserError("damagedRecord", `The stack's state has format ${format}, from a newer berth. Upgrade berth.`);
  const seals = JSON.parse(state.__seals ?? "[]") as (Seals | null)[];
  inventory.claims = inventory.claims.map((claimed, index) => ({ ...claimed, seals: seals[index] ?? undefined }));
  return { cluster: { context, kubeconfig, uid }, owner, component, allow, inventory, secrets };
}
