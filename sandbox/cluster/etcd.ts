import { join } from "node:path";
import { request } from "undici";
import { Daemon, freePort } from "./daemon.ts";

interface Range {
  header: { revision: string };
  kvs?: { key: string; value: string; mod_revision: string }[];
  prev_kvs?: { value: string }[];
}

// A value is protobuf, held as text with one character for each byte.
const [encode, decode] = [btoa, atob];
const REGISTRY = { key: encode("/registry/"), range_end: encode("/registry0") };

/** The API server's store. Going to it directly empties a cluster at once, finalizers and grace periods or not. */
export class Etcd {
  readonly url: string;
  readonly daemon: Daemon;
  #saved = new Map<string, { value: string; revision: string }>();

  private constructor(url: string, daemon: Daemon) {
    this.url = url;
    this.daemon = daemon;
  }

  static async start(directory: string, env: NodeJS.ProcessEnv): Promise<Etcd> {
    const url = `http://127.0.0.1:${await freePort()}`;
    const flags = {
      "data-dir": join(directory, "etcd"),
      "listen-client-urls": url,
      "advertise-client-urls": url,
      "listen-peer-urls": "http://127.0.0.1:0",
      "unsafe-no-fsync": true,
      "heartbeat-interval": 10,
      "election-timeout": 100,
      "max-txn-ops": 100_000,
      "max-request-bytes": 10_000_000,
      "quota-backend-bytes": 8_000_000_000,
    };
    const etcd = new Etcd(url, new Daemon("etcd", flags, directory, env));
    await etcd.daemon.ready(() => etcd.revision());
    return etcd;
  }

  /** Grows with every write to the cluster. */
  async revision(): Promise<string> {
    return (await this.#call("range", { key: REGISTRY.key })).header.revision;
  }

  /** Removes a key, and gives its value. */
  async take(key: string): Promise<string> {
    const { prev_kvs: [former] = [] } = await this.#call("deleterange", { key: encode(key), prev_kv: true });
    return decode(former?.value ?? "");
  }

  async write(entries: readonly [key: string, value: string][]): Promise<void> {
    const success = entries.map(([key, value]) => ({ request_put: { key: encode(key), value: encode(value) } }));
    await this.#call("txn", { success });
  }

  async save(): Promise<void> {
    const { kvs = [] } = await this.#call("range", REGISTRY);
    this.#saved = new Map(kvs.map(({ key, value, mod_revision }) => [key, { value, revision: mod_revision }]));
  }

  /** Puts back what `save` saw, but for the keys to leave alone. Tells whether there was anything to do. */
  async restore(leaveAlone: (key: string) => boolean): Promise<boolean> {
    const { kvs = [] } = await this.#call("range", { ...REGISTRY, keys_only: true });
    const revisions = new Map(kvs.map(({ key, mod_revision }) => [key, mod_revision]));
    const added = [...revisions.keys()].filter((key) => !this.#saved.has(key) && !leaveAlone(decode(key)));
    const changed = [...this.#saved].filter(
      ([key, { revision }]) => revisions.get(key) !== revision && !leaveAlone(decode(key)),
    );
    const success = [
      ...added.map((key) => ({ request_delete_range: { key } })),
      ...changed.map(([key, { value }]) => ({ request_put: { key, value } })),
    ];
    if (success.length === 0) return false;
    const { header } = await this.#call("txn", { success });
    for (const [, entry] of changed) entry.revision = header.revision;
    return true;
  }

  async #call(method: string, body: object): Promise<Range> {
    const answer = await request(`${this.url}/v3/kv/${method}`, { method: "POST", body: JSON.stringify(body) });
    if (answer.statusCode !== 200) throw new Error(`etcd refused a ${method}: ${await answer.body.text()}`);
    return (await answer.body.json()) as Range;
  }
}
