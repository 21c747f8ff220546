import { EVENTS, NODES, pathOf, within } from "../../kube/collections.ts";
import { hasStatus, messageOf } from "../../base/errors.ts";
import { EVENT_NAMESPACE, nodeEvent } from "../../kube/node-event.ts";
import { guardedPatch } from "../../kube/patch.ts";
import type { Node } from "../../kube/objects.ts";
import { claimsOn, DOUBTS, inDoubt, unmeasured } from "../../features/nodeservice/contract/disk-lists.ts";
import { RESULTS } from "../../features/nodeservice/contract/keys.ts";
import { readPublished, textsIn } from "../../features/nodeservice/contract/published.ts";
import { withoutShared } from "../../features/nodeservice/contract/shared-disks.ts";
import type { NodeServiceConfig } from "../../features/nodeservice/contract/config.ts";
import type { PodApi } from "../../kube/pod-api.ts";
import type { Machine } from "./machine.ts";
import { withResults } from "./results.ts";
import type { Scan } from "./scanner.ts";
import { validate } from "./validation.ts";

const CONFLICTS_BEFORE_A_PAUSE = 3;

interface Setting {
  api: Pick<PodApi, "send">;
  machine: Pick<Machine, "bootId">;
  version: string;
  settings: NodeServiceConfig;
  log: (line: string) => void;
}

/** Each part is missing until the agent has found out. */
export interface Knowledge {
  /** With the paths of the volumes that it was checked against. */
  scan?: Scan & { claims: readonly string[] };
  hasKeeper?: boolean;
}

/** Brings the Node in line with what the agent knows, in one write, and in none if it is already. */
export class Publisher {
  /** The latest that is known of it. */
  node?: Node;
  readonly #setting: Setting;
  /** The version that the last write replaced. */
  #overwritten?: string;

  constructor(setting: Setting) {
    this.#setting = setting;
  }

  /** The watch can bring the agent's last write but one after the answer to its last, which would be sent again. */
  observe(node: Node | undefined): void {
    const isLate = this.#overwritten !== undefined && node?.metadata.resourceVersion === this.#overwritten;
    if (!isLate) this.node = node;
  }

  async publish(known: Knowledge): Promise<void> {
    const { api } = this.#setting;
    for (let conflicts = 0; this.node; conflicts++) {
      const before = this.node;
      const path = pathOf(NODES, before.metadata.name);
      const after = this.#wanted(before, known);
      if (after === before) return;
      const patch = guardedPatch(before, after);
      try {
        const stored = await api.send<Node>("PATCH", `${path}?fieldManager=berth-nodeservice`, patch);
        this.#overwritten = before.metadata.resourceVersion;
        this.#replace(before, stored);
        this.#announce(before, after);
        return;
      } catch (error) {
        if (!hasStatus(error, 409) || conflicts >= CONFLICTS_BEFORE_A_PAUSE) throw error;
        if (this.node === before) this.#replace(before, await api.send<Node>("GET", path));
      }
    }
  }

  /** The watch may have brought something newer while the answer was on its way. */
  #replace(old: Node, answer: Node): void {
    if (this.node?.metadata.resourceVersion === old.metadata.resourceVersion) this.node = answer;
  }

  #wanted(node: Node, { scan, hasKeeper }: Knowledge): Node {
    const {
      machine: { bootId },
      settings,
      version,
    } = this.#setting;
    const claims = claimsOn(node);
    // The keeper empties the lists of any boot but the Node's, and would do so again after each write.
    if (!claims || (node.status?.nodeInfo?.bootID || bootId) !== bootId) return unmeasured(node, bootId);
    // The lists of this boot stay while the agent starts, so that a restart costs no write.
    if (!scan || hasKeeper === undefined)
      return readPublished(node)?.bootId === bootId ? node : unmeasured(node, bootId);

    const isChecked = new Set(claims).isSubsetOf(new Set(scan.claims));
    const own = withoutShared(scan.disks, node, settings.disks.allowShared);
    const checked = isChecked ? own : inDoubt(own, DOUBTS.newVolume);
    const disks = hasKeeper ? checked : inDoubt(checked, DOUBTS.noKeeper);
    const reasons = validate(node, { ...scan, disks: own }, settings);
    return withResults(node, { bootId, disks, reasons, version }, new Date());
  }

  #announce(before: Node, after: Node): void {
    const { api, log } = this.#setting;
    const [was, is] = [before.metadata.annotations ?? {}, after.metadata.annotations ?? {}];
    if (was[RESULTS.scan] !== is[RESULTS.scan]) log(`Disks: ${is[RESULTS.scan] ?? ""}`);

    const reasons = textsIn(after, RESULTS.reasons);
    if (reasons.join() === textsIn(before, RESULTS.reasons).join()) return;
    const outcome =
      reasons.length > 0
        ? { type: "Warning", reason: "ValidationFailed", message: `The node failed validation: ${reasons.join("; ")}` }
        : { type: "Normal", reason: "ValidationPassed", message: "The node passes validation again" };
    log(outcome.message);
    // The annotation has the reasons too, so a lost Event is not worth holding up the next write for.
    api
      .send("POST", pathOf(within(EVENT_NAMESPACE, EVENTS)), {
        metadata: { generateName: "nodeservice-" },
        ...nodeEvent(after, "nodeservice"),
        ...outcome,
      })
      .catch((error: unknown) => log(`Could not record an Event: ${messageOf(error)}`));
  }
}
