import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { hasStatus, messageOf } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import { KEEPER } from "../../features/keeper/contract/names.ts";
import { EVENTS, pathOf, within } from "../../kube/collections.ts";
import { EVENT_NAMESPACE, nodeEvent } from "../../kube/node-event.ts";
import { ageOf, type Node } from "../../kube/objects.ts";
import { isClosed } from "../../kube/taints.ts";
import type { Connection, Notice } from "./job.ts";

const PAUSE_MS = 100;
const LONGEST_BACKLOG = 100;
const LONGEST_MESSAGE = 1000;
/** An Event lasts an hour, and a node that is held must still say why in the morning. */
const REPEAT_WHILE_CLOSED_MS = 30 * 60_000;

/** Logs each notice, and records ten a second at most as Events, warnings first. Past a backlog, the log has to do. */
export class Recorder {
  readonly #connection: Connection;
  readonly #backlog: Record<Notice["type"], object[]> = { Warning: [], Normal: [] };
  /** By node: the Events of its last visit. */
  readonly #said = new Map<string, string[]>();
  #isSending = false;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Takes all that there is to say about a node now, and leaves out what it said the last time. */
  record(node: Node, notices: readonly Notice[]): void {
    const { name, uid, resourceVersion } = node.metadata;
    const said = this.#said.get(name) ?? [];
    const round = isClosed(node) ? Math.floor(ageOf(node) / REPEAT_WHILE_CLOSED_MS) : 0;
    const ids = notices.map(({ type, reason, message: whole }) => {
      const message = printable(whole.slice(0, LONGEST_MESSAGE));
      // Both replicas give a warning the same name, so that only one of them records it.
      const id = hash("sha256", JSON.stringify([uid, message, type === "Normal" ? resourceVersion : round])).slice(
        0,
        16,
      );
      if (said.includes(id)) return id;
      this.#connection.log(`${name}: ${message}`);
      const event = { metadata: { name: `${KEEPER}.${id}` }, ...nodeEvent(node, KEEPER), type, reason, message };
      if (this.#backlog[type].length < LONGEST_BACKLOG) this.#backlog[type].push(event);
      return id;
    });
    if (ids.length > 0) this.#said.set(name, ids);
    else this.forget(name);
    if (ids.length > 0 && !this.#isSending) void this.#send();
  }

  forget(name: string): void {
    this.#said.delete(name);
  }

  async #send(): Promise<void> {
    const { api, signal, log } = this.#connection;
    const next = (): object | undefined => this.#backlog.Warning.shift() ?? this.#backlog.Normal.shift();
    this.#isSending = true;
    for (let event = next(); event && !signal.aborted; event = next()) {
      await api.send("POST", pathOf(within(EVENT_NAMESPACE, EVENTS)), event).catch((error: unknown) => {
        if (!hasStatus(error, 409)) log(`Could not record an Event: ${messageOf(error)}`);
      });
      await sleep(PAUSE_MS);
    }
    this.#isSending = false;
  }
}
