import { createHash } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../base/errors.ts";
import type { StackContext } from "../../core/steps/stack-context.ts";

type Identity = Pick<StackContext, "cluster" | "owner" | "component">;

/** Where the system has such a thing, a name that leaves no file behind. */
function socketPath(name: string): string {
  if (process.platform === "linux") return `\0${name}`;
  return process.platform === "win32" ? `\\\\.\\pipe\\${name}` : join(tmpdir(), name);
}

/**
 * The components that the program of this run declares.
 *
 * Pulumi deletes a resource not only on destroy, but also after it has made a successor: for `--replace`, a new
 * parent, or an upgrade of berth. The request is the same, so this is how the provider tells the two apart. Where the
 * provider is itself replaced, the two requests go to two processes. So a declaration is a socket that listens for as
 * long as the run lasts, named after the engine. Nothing is ever sent over it.
 */
export class Declarations {
  readonly #engine: string;

  readonly #declared = new Set<string>();

  constructor(engineAddress: string) {
    // On Windows each provider has a cmd.exe of its own for a parent.
    this.#engine = `${process.platform === "win32" ? "" : process.ppid} ${engineAddress}`;
  }

  async add(identity: Identity): Promise<void> {
    const path = this.#pathFor(identity);
    if (this.#declared.has(path)) {
      const message = `Two components for this cluster are called ${identity.component}. Rename one of them.`;
      throw new UserError("config", message);
    }
    this.#declared.add(path);
    const server = createServer((socket) => socket.destroy()).unref();
    await once(server.listen(path), "listening");
  }

  async has(identity: Identity): Promise<boolean> {
    const socket = connect(this.#pathFor(identity));
    try {
      await once(socket, "connect");
      return true;
    } catch (error) {
      // Any other failure does not say that nobody listens, and taking it for that would undo everything.
      if (["ECONNREFUSED", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "")) return false;
      throw error;
    } finally {
      socket.destroy();
    }
  }

  #pathFor({ cluster, owner, component }: Identity): string {
    const hash = createHash("sha256").update(JSON.stringify([this.#engine, cluster.uid, owner, component]));
    return socketPath(`berth-${hash.digest("hex").slice(0, 32)}`);
  }
}
