import { messageOf, unlessMissing } from "../../base/errors.ts";
import { type KeeperTable, tableIn } from "../../features/keeper/contract/table.ts";
import { CONFIG_MAPS, pathOf, within } from "../../kube/collections.ts";
import type { ConfigMap } from "../../kube/objects.ts";
import type { Connection } from "./job.ts";
import { insist, mirrorConfigMap } from "./mirror.ts";
import { sharedRead } from "./shared-read.ts";

export interface Replica {
  /** The keeper's, which its table has too. */
  name: string;
  namespace: string;
  pod: string;
}

/** The table that the keeper goes by. */
export class TableSource {
  /** None while the ConfigMap is missing or damaged. */
  current?: KeeperTable;
  /** The ConfigMap's resourceVersion. */
  version?: string;
  /** Reads the table from etcd, where a watch may lag. */
  readonly reread = sharedRead(() => this.#read());
  readonly #keeper: Connection & Replica;
  readonly #onChange: () => unknown;

  constructor(keeper: Connection & Replica, onChange: () => unknown) {
    this.#keeper = keeper;
    this.#onChange = onChange;
  }

  /** The watch only says when to read, or it could bring an older table after a newer one. */
  follow(): Promise<void> {
    const { namespace, name } = this.#keeper;
    return mirrorConfigMap(this.#keeper, namespace, name, () => {
      void insist(this.#keeper, "read the settings", this.reread);
    });
  }

  async #read(): Promise<void> {
    const { api, namespace, name, log } = this.#keeper;
    const configMap = await unlessMissing(api.send<ConfigMap>("GET", pathOf(within(namespace, CONFIG_MAPS), name)));
    if (configMap?.metadata.resourceVersion === this.version) return;
    this.version = configMap?.metadata.resourceVersion;
    this.current = undefined;
    try {
      this.current = configMap && tableIn(configMap);
      log(
        configMap
          ? `Using version ${this.version ?? ""} of ConfigMap ${name}.`
          : `ConfigMap ${name} is missing, so the keeper changes no node.`,
      );
    } catch (error) {
      log(messageOf(error));
    }
    this.#onChange();
  }
}
