import { randomUUID } from "node:crypto";
import { execa } from "execa";
import { auditedDuring, isWrite } from "../../sandbox/cluster/audit.ts";
import { addNodes } from "../../sandbox/cluster/cluster.ts";
import { CONTEXT } from "../../sandbox/cluster/control-plane.ts";
import { until } from "../../sandbox/cluster/until.ts";
import { watch } from "../../sandbox/cluster/watch.ts";

const RBAC = "/apis/rbac.authorization.k8s.io/v1";

/**
 * What a test can do with any control plane. `kubeconfig` is for the code under test, as the cluster admin `berth`.
 * The methods act as another user, whose requests are not logged.
 */
export function handleOf(plane) {
  const { api, directory, env, server } = plane;
  const ownKubeconfig = plane.writeKubeconfig({ token: plane.tokens.sandbox });

  /** Requests by anyone but the test and the sandbox: `{ user, verb, path, resource, name, status, body }`. */
  const requestsDuring = (action) =>
    auditedDuring(plane.auditLog, async () => {
      await action();
      await api.get("/version"); // a request is logged just after its answer
    });

  /** A token of a new service account with these cluster-wide RBAC rules. */
  async function tokenFor(rules) {
    const metadata = { name: `user-${randomUUID().slice(0, 8)}` };
    const accounts = "/api/v1/namespaces/default/serviceaccounts";
    await api.create(accounts, { metadata });
    await api.create(`${RBAC}/clusterroles`, { metadata, rules });
    await api.create(`${RBAC}/clusterrolebindings`, {
      metadata,
      roleRef: { kind: "ClusterRole", ...metadata },
      subjects: [{ kind: "ServiceAccount", namespace: "default", ...metadata }],
    });
    const user = `system:serviceaccount:default:${metadata.name}`;
    for (const { verbs, apiGroups, resources, resourceNames } of rules.filter((rule) => rule.resources).slice(0, 1)) {
      const resourceAttributes = {
        verb: verbs[0],
        group: apiGroups[0],
        resource: resources[0],
        name: resourceNames?.[0],
      };
      const review = () =>
        api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec: { user, resourceAttributes } });
      await until("the role to take effect", async () => (await review()).status.allowed);
    }
    return (await api.create(`${accounts}/${metadata.name}/token`, { spec: {} })).status.token;
  }

  return {
    plane,
    server,
    context: CONTEXT,
    kubeconfig: plane.writeKubeconfig(),

    // Each takes an API path, and rejects with an error that has the HTTP `status`.
    get: (path) => api.get(path),
    list: (path) => api.list(path),
    create: (collection, body) => api.create(collection, body),
    replace: (path, body) => api.replace(path, body),
    patch: (path, body) => api.patch(path, body),
    apply: (path, body, manager) => api.apply(path, body, manager),
    delete: (path, options) => api.delete(path, options),

    /** Calls `listener(object, deleted)` for each object and change. Gives a function that ends the watch. */
    async watch(path, listener) {
      const stop = new AbortController();
      await watch(api, path, AbortSignal.any([stop.signal, this.ended]), listener);
      return () => stop.abort();
    },

    async kubectl(...args) {
      const flags = [`--kubeconfig=${ownKubeconfig}`, `--cache-dir=${directory}/kubectl`];
      return (await execa("kubectl", [...flags, ...args], { env, extendEnv: false })).stdout;
    },

    node: (name) => api.get(`/api/v1/nodes/${name}`),
    /** Takes `{ name, labels, annotations, taints, status }`. */
    addNode: (spec) => addNodes(plane, [spec]),
    addNodes: (specs) => addNodes(plane, specs),

    /** A kubeconfig for a `token`, or for a new user with RBAC `rules`. `server` and `context` can be set too. */
    async kubeconfigFor({ rules, ...options }) {
      return plane.writeKubeconfig({ ...options, ...(rules && { token: await tokenFor(rules) }) });
    },

    requestsDuring,

    /** The writes among them, dry runs and access reviews aside. Those of pods (the agent) count only on request. */
    async writesDuring(action, { pods = false } = {}) {
      const fromPod = ({ user }) => /^system:serviceaccount:(?!default:)/.test(user);
      return (await requestsDuring(action)).filter((request) => isWrite(request) && (pods || !fromPod(request)));
    },

    stopApiServer: () => plane.stopApiServer(),
    startApiServer: () => plane.startApiServer(),
    restartApiServer: () => plane.stopApiServer().then(() => plane.startApiServer()),
  };
}
