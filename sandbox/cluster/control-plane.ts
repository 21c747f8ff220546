import { generateKeyPairSync, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { totalmem } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { Api } from "./api.ts";
import { auditPolicy, UNAUDITED_GROUP } from "./audit.ts";
import { Daemon, freePort, type Flags } from "./daemon.ts";
import { Etcd } from "./etcd.ts";
import { until } from "./until.ts";

export const CONTEXT = "berth-sandbox";

// The node lifecycle controller is left out, because it writes to each node. See `startNodeLifecycle`.
const CONTROLLERS = [
  ...["daemonset", "deployment", "replicaset", "statefulset", "job", "garbage-collector", "pod-garbage-collector"],
  ...["namespace", "serviceaccount", "root-ca-certificate-publisher", "clusterrole-aggregation", "taint-eviction"],
  ...["persistentvolume-binder", "persistentvolume-protection", "persistentvolumeclaim-protection", "disruption"],
].map((name) => `${name}-controller`);

// Trades memory for time. With 150,000 pods and no limit, the API server would grow to 20 GB.
const GO_RUNTIME = { GOGC: "300", GOMEMLIMIT: String(Math.floor(totalmem() / 2)) };

export interface ControlPlaneOptions {
  /** Holds the data, keys and logs. */
  directory: string;
  /** Has the control plane's programs on its PATH. */
  env: NodeJS.ProcessEnv;
  /** Whether to log requests. */
  audit?: boolean;
  apiServerFlags?: Flags;
}

/** A real etcd and API server on loopback, and on request the real controller manager and scheduler. */
export class ControlPlane {
  readonly directory: string;
  readonly env: NodeJS.ProcessEnv;
  readonly etcd: Etcd;
  readonly server: string;
  readonly certificateFile: string;
  readonly keyFile: string;
  readonly auditLog: string;
  /** Two cluster admins: `berth` for whatever is under test, `sandbox` for everything else. */
  readonly tokens: Record<"berth" | "sandbox", string> = { berth: randomUUID(), sandbox: randomUUID() };
  readonly #apiServerFlags: Flags;
  #apiServer?: Daemon;
  #controllers: Daemon[] = [];
  #api?: Api;

  static async start(options: ControlPlaneOptions): Promise<ControlPlane> {
    mkdirSync(options.directory, { recursive: true, mode: 0o700 });
    const plane = new ControlPlane(options, await Etcd.start(options.directory, options.env), await freePort());
    await plane.startApiServer().catch(async (error: unknown) => {
      await plane.stop();
      throw error;
    });
    return plane;
  }

  private constructor({ directory, env, audit, apiServerFlags }: ControlPlaneOptions, etcd: Etcd, port: number) {
    this.directory = directory;
    this.env = env;
    this.etcd = etcd;
    this.server = `https://127.0.0.1:${port}`;
    this.certificateFile = join(directory, "apiserver.crt");
    this.keyFile = join(directory, "apiserver.key");
    this.auditLog = this.#write("audit.log", "");

    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const signingKey = this.#write("service-accounts.key", privateKey.export({ type: "sec1", format: "pem" }));
    const users = [
      `${this.tokens.berth},berth,berth,system:masters`,
      `${this.tokens.sandbox},sandbox,sandbox,"system:masters,${UNAUDITED_GROUP}"`,
    ];
    this.#apiServerFlags = {
      "etcd-servers": etcd.url,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": port,
      "cert-dir": directory,
      "endpoint-reconciler-type": "none",
      "service-cluster-ip-range": "10.96.0.0/16",
      "authorization-mode": "Node,RBAC",
      "token-auth-file": this.#write("tokens.csv", users.join("\n")),
      "service-account-issuer": "https://kubernetes.default.svc",
      "service-account-key-file": signingKey,
      "service-account-signing-key-file": signingKey,
      "allow-privileged": true,
      // It taints each new node until the node lifecycle controller has seen it.
      "disable-admission-plugins": "TaintNodesByCondition",
      ...(audit && {
        "audit-policy-file": this.#write("audit-policy.yaml", stringify(auditPolicy)),
        "audit-log-path": this.auditLog,
        "audit-log-maxsize": 10_000,
      }),
      ...apiServerFlags,
    };
  }

  /** A client that acts as the user `sandbox`. The API server writes the certificate when it first starts. */
  get api(): Api {
    return (this.#api ??= new Api(this.server, readFileSync(this.certificateFile, "utf8"), this.tokens.sandbox));
  }

  /** Writes a kubeconfig, and gives its path. */
  writeKubeconfig({
    token = this.tokens.berth,
    server = this.server,
    context = CONTEXT,
    name = `kubeconfig-${randomUUID()}`,
  } = {}): string {
    const cluster = { server, "certificate-authority-data": readFileSync(this.certificateFile, "base64") };
    const kubeconfig = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: context, cluster }],
      users: [{ name: context, user: { token } }],
      contexts: [{ name: context, context: { cluster: context, user: context } }],
      "current-context": context,
    };
    return this.#write(name, stringify(kubeconfig));
  }

  async startApiServer(): Promise<void> {
    this.#apiServer = this.#spawn("kube-apiserver", this.#apiServerFlags);
    await this.#apiServer.ready(async () => {
      if (!readFileSync(this.keyFile, "utf8")) return false;
      await (await this.api.stream("/readyz")).dump();
      return this.api.get("/api/v1/namespaces/default");
    });
    // Their watches would back off for up to a minute, and each would come back at a time of its own.
    if (this.#controllers.length === 0) return;
    await Promise.all(this.#controllers.map((controller) => controller.stop()));
    await this.startControllers();
  }

  async stopApiServer(): Promise<void> {
    await this.#apiServer?.stop();
  }

  async startControllers(): Promise<void> {
    const common = this.#controllerFlags();
    const own = { controllers: CONTROLLERS.join(), "root-ca-file": this.certificateFile };
    const manager = this.#spawn("kube-controller-manager", { ...common, ...own });
    this.#controllers = [manager, this.#spawn("kube-scheduler", common)];
    await manager.ready(() => this.api.get("/api/v1/namespaces/default/serviceaccounts/default"));
    await until("the view role to be filled in", async () => {
      return (await this.api.get<{ rules?: object[] }>("/apis/rbac.authorization.k8s.io/v1/clusterroles/view")).rules;
    });
  }

  /** Starts the real node lifecycle controller, which waits a day for the heartbeats that stand-in nodes never send. */
  startNodeLifecycle(): Daemon {
    const own = {
      controllers: "node-lifecycle-controller",
      "node-monitor-grace-period": "24h",
      "node-startup-grace-period": "24h",
    };
    const manager = this.#spawn("kube-controller-manager", { ...this.#controllerFlags(), ...own });
    this.#controllers.push(manager);
    return manager;
  }

  async stop(): Promise<void> {
    await this.#api?.close();
    for (const daemon of [...this.#controllers, this.#apiServer, this.etcd.daemon]) await daemon?.stop();
  }

  #controllerFlags(): Flags {
    return {
      kubeconfig: this.writeKubeconfig({ token: this.tokens.sandbox }),
      "leader-elect": false,
      "secure-port": 0,
      "kube-api-qps": 2000,
      "kube-api-burst": 2000,
    };
  }

  #spawn(program: string, flags: Flags): Daemon {
    return new Daemon(program, flags, this.directory, { ...GO_RUNTIME, ...this.env });
  }

  #write(name: string, content: string | Buffer): string {
    const path = join(this.directory, name);
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }
}
