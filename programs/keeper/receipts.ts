import { KEEPER, receiptsName } from "../../features/keeper/contract/names.ts";
import { CONFIG_MAPS, pathOf, within } from "../../kube/collections.ts";
import type { ConfigMap } from "../../kube/objects.ts";
import type { Connection } from "./job.ts";
import { insist, mirrorConfigMap } from "./mirror.ts";
import { sharedRead } from "./shared-read.ts";
import type { Replica } from "./table-source.ts";

/** Tells `up` which table this replica has taken up, and tells it again if the receipt is lost. */
export class Receipts {
  readonly #keeper: Connection & Replica;
  readonly #correct = sharedRead(() => insist(this.#keeper, "report which settings are in use", () => this.#write()));
  #stored?: ConfigMap;
  #version?: string;

  constructor(keeper: Connection & Replica) {
    this.#keeper = keeper;
  }

  follow(): Promise<void> {
    const { namespace, name } = this.#keeper;
    return mirrorConfigMap(this.#keeper, namespace, receiptsName(name), (stored) => {
      this.#stored = stored;
      void this.#correct();
    });
  }

  sign(version: string | undefined): void {
    this.#version = version;
    void this.#correct();
  }

  /** Receipts for older tables go, because pods that have ended leave theirs behind. */
  async #write(): Promise<void> {
    const { api, namespace, name, pod } = this.#keeper;
    const [stored, version] = [this.#stored, this.#version];
    if (!stored || version === undefined || stored.data?.[pod] === version) return;
    const older = Object.entries(stored.data ?? {}).filter(([, other]) => Number(other) < Number(version));
    const data = { ...Object.fromEntries(older.map(([key]) => [key, null])), [pod]: version };
    const path = pathOf(within(namespace, CONFIG_MAPS), receiptsName(name));
    await api.send("PATCH", `${path}?fieldManager=${KEEPER}`, { data });
  }
}
