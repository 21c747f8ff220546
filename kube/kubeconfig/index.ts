import type { Dispatcher } from "undici";
import { messageOf, UserError } from "../../base/errors.ts";
import type { ClusterAddress } from "../address.ts";
import { SERVICE_ACCOUNT } from "../service-account.ts";
import { dispatcherFor } from "./connection.ts";
import { type Context, contextAt, pemIn } from "./context.ts";
import { proxyFor } from "./proxy.ts";
import { basicAuthorization, impersonationHeaders, type Proof, proofOf } from "./user.ts";

// Reads a kubeconfig as kubectl does, so that berth comes as the same user and by the same route.

export { clusterNameOf, contextsOf } from "./context.ts";

export interface Credentials {
  context: string;
  /** A path is appended to it as it is. */
  server: string;
  /** The proxy in between, with no password. */
  proxy?: string;
  headers: Record<string, string | string[]>;
  dispatcher: Dispatcher;
  mayCompress: boolean;
  expiresAt?: number;
}

/** With no scheme it is http, whatever certificates the kubeconfig has. */
function serverOf({ name, cluster: { server } }: Context): URL {
  const url = URL.parse(server.includes("://") ? server : `http://${server}`);
  if (url && ["http:", "https:"].includes(url.protocol)) return url;
  throw new UserError("kubeconfig", `The server of context "${name}" is not an http or https URL.`);
}

async function proofFor(context: Context, server: URL): Promise<Proof> {
  try {
    // A user's credentials never go over plain http. A password in the URL itself does, and comes before them.
    const proof = server.protocol === "https:" ? await proofOf(context) : {};
    const [username = "", password = ""] = [server.username, server.password].map(decodeURIComponent);
    return username ? { ...proof, authorization: basicAuthorization(username, password) } : proof;
  } catch (error) {
    const cause = messageOf(error).trim();
    throw new UserError("credentials", `Cannot get credentials for context "${context.name}": ${cause}`);
  }
}

/** Reads the kubeconfig afresh and runs its credential plugin, if it has one. `account` is a pod's service account. */
export async function signIn(address: ClusterAddress, account = SERVICE_ACCOUNT): Promise<Credentials> {
  const context = contextAt(address, account);
  const { name, cluster, user } = context;
  const server = serverOf(context);
  const { authorization, cert, key, expiresAt } = await proofFor(context, server);
  const impersonation = impersonationHeaders(user);
  try {
    const proxy = proxyFor(server, cluster["proxy-url"]);
    const tls = server.protocol === "https:" && {
      ca: pemIn(cluster, "certificate-authority"),
      cert,
      key,
      serverName: cluster["tls-server-name"],
      isInsecure: cluster["insecure-skip-tls-verify"],
      // Over HTTP/2, undici joins the values of a header with commas. The server would take two groups for one.
      allowH2: Object.values(impersonation).every((values) => values.length === 1),
    };
    return {
      context: name,
      server: server.origin + server.pathname.replace(/\/+$/, ""),
      proxy: proxy && `${proxy.protocol}//${proxy.host}`,
      headers: { ...impersonation, ...(authorization && { authorization }) },
      dispatcher: dispatcherFor(server, proxy, tls || {}),
      mayCompress: !cluster["disable-compression"],
      expiresAt,
    };
  } catch (error) {
    throw new UserError("kubeconfig", `Cannot set up the connection of context "${name}": ${messageOf(error)}`);
  }
}
