import { hasCode, hasStatus, messageOf, unlessMissing, UserError } from "../../base/errors.ts";
import { slotOf } from "../../base/slot.ts";
import { listNames } from "../../base/text.ts";
import { KEEPER } from "../../features/keeper/contract/names.ts";
import { NODES, pathOf } from "../../kube/collections.ts";
import type { Node } from "../../kube/objects.ts";
import { guardedPatch, NODE_PATCH, unkeptFields } from "../../kube/patch.ts";
import { GiveWay } from "./give-way.ts";
import type { Connection, Job, Notice, Outcome } from "./job.ts";
import type { Recorder } from "./recorder.ts";
import type { TableSource } from "./table-source.ts";

const ATTEMPTS = 8;

interface Workplace {
  nodes: Map<string, Node>;
  jobs: readonly Job[];
  tables: Pick<TableSource, "current" | "reread">;
  recorder: Recorder;
}

/** Runs the jobs on one node, and writes what they change. */
export class Visitor {
  readonly #connection: Connection;
  readonly #place: Workplace;
  readonly #giveWay = new GiveWay();

  constructor(connection: Connection, place: Workplace) {
    this.#connection = connection;
    this.#place = place;
  }

  /** Gives whether there is nothing left to do. */
  async visit(name: string): Promise<boolean> {
    let node = this.#place.nodes.get(name);
    if (!node) {
      this.#place.recorder.forget(name);
      return true;
    }
    const notices: Notice[] = [];
    let isDone = true;
    for (const job of this.#place.jobs) {
      const listed: Node = node;
      const outcome: Outcome = await this.#carryOut(job, listed).catch((error: unknown) => this.#failed(listed, error));
      node = outcome.node;
      notices.push(...(outcome.notices ?? []));
      isDone &&= !outcome.isPending;
    }
    this.#place.recorder.record(node, notices);
    return isDone;
  }

  /** Reads the node, then the table, and then writes on that version of the node. So no write goes by a retired table. */
  async #carryOut(job: Job, listed: Node): Promise<Outcome> {
    const { tables, nodes } = this.#place;
    const { name } = listed.metadata;
    let [node, hasLost] = [listed, false];
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const [table, watched] = [tables.current, nodes.get(name)];
      const outcome = table && watched ? await job.rewrite(node, table) : { node };
      if (outcome.node === node) {
        if (hasLost) this.#giveWay.lost();
        return outcome;
      }
      if (attempt === 0) await this.#giveWay.wait();
      const isOutdated = (): boolean => nodes.get(name) !== watched || tables.current !== table;
      if (!isOutdated()) await tables.reread();
      if (isOutdated()) {
        [node, hasLost] = [nodes.get(name) ?? node, hasLost || tables.current === table];
        continue;
      }
      const stored = await this.#write(node, outcome.node);
      if (stored) {
        this.#giveWay.won();
        if (nodes.get(name) === node) nodes.set(name, stored);
        return { ...outcome, node: stored };
      }
      const newer = nodes.get(name) === watched ? await this.#read(name) : nodes.get(name);
      if (!newer) return { node };
      [node, hasLost] = [newer, true];
    }
    return { node, isPending: true };
  }

  #read(name: string): Promise<Node | undefined> {
    return unlessMissing(this.#connection.api.send<Node>("GET", pathOf(NODES, name)));
  }

  /** Gives the node as it is stored, or nothing if somebody has changed or deleted it first. */
  async #write(before: Node, after: Node): Promise<Node | undefined> {
    const path = `${pathOf(NODES, before.metadata.name)}?fieldManager=${KEEPER}&fieldValidation=Ignore`;
    try {
      const stored = await this.#connection.api.send<Node>("PATCH", path, guardedPatch(before, after), NODE_PATCH);
      const lost = unkeptFields(before, after, stored).map((field) => slotOf(field));
      if (lost.length === 0) return stored;
      const message = `The API server did not keep ${listNames(lost)}. Look for a mutating admission webhook.`;
      throw new UserError("notKept", message);
    } catch (error) {
      if (hasStatus(error, 404, 409)) return undefined;
      throw error;
    }
  }

  /** Only a no is worth an Event. An outage passes, and would swallow it anyway. */
  #failed(node: Node, error: unknown): Outcome {
    const { signal, log } = this.#connection;
    const message = `The keeper could not update this node, and will try again. ${messageOf(error)}`;
    const isRefusal = hasStatus(error, 400, 403, 422) || hasCode(error, "notKept");
    if (isRefusal) return { node, isPending: true, notices: [{ type: "Warning", reason: "UpdateRefused", message }] };
    if (!signal.aborted) log(`${node.metadata.name}: ${message}`);
    return { node, isPending: true };
  }
}
