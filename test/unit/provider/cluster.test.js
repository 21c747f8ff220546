import assert from "node:assert/strict";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { awaitedIds } from "../../../components/awaited.ts";
import { clusterOf } from "../../../components/cluster.ts";
import { watchProviders } from "../../../components/kubernetes-provider.ts";
import { withSecretTexts } from "../../../components/secret-texts.ts";
import { asSecret } from "../../../components/state/secrets.ts";
import { checkProvider } from "../../../programs/provider/cluster.ts";

const KUBECONFIG = {
  clusters: [{ name: "one", cluster: { server: "https://127.0.0.1:1" } }],
  users: [{ name: "me", user: {} }],
  contexts: [{ name: "first", context: { cluster: "one", user: "me" } }],
  "current-context": "first",
};
const INLINE = JSON.stringify(KUBECONFIG);

describe("what a component hands to berth's provider, in a preview", () => {
  const ambient = process.env.KUBECONFIG;
  let count = 0;
  const provider = (args, options) => new k8s.Provider(`provider-${count++}`, args, options);
  const sent = async (value) => JSON.parse(JSON.stringify(await pulumi.runtime.serializeProperties("test", value)));
  const addressOf = (setting, given) => sent(clusterOf(setting, given).address);

  before(async () => {
    const mocks = { newResource: ({ inputs }) => ({ id: "id", state: inputs }), call: () => ({}) };
    await pulumi.runtime.setMocks(mocks, "project", "stack", true);
    pulumi.runtime.setAllConfig({ "kubernetes:context": "of-stack" });
    process.env.KUBECONFIG = "/of/this/machine";
  });

  after(() => {
    pulumi.runtime.setAllConfig({});
    if (ambient === undefined) delete process.env.KUBECONFIG;
    else process.env.KUBECONFIG = ambient;
  });

  it("is the cluster of its setting, else of its Kubernetes provider, else of the stack", async () => {
    const given = provider({ context: "of-provider" });
    assert.deepEqual(await addressOf(Promise.resolve({ context: "set" }), given), { context: "set" });
    assert.deepEqual(await addressOf(pulumi.output(undefined), given), { context: "of-provider" });
    assert.deepEqual(await addressOf(undefined, provider({})), { context: "of-stack" });
    assert.deepEqual(await addressOf(), { context: "of-stack" });
  });

  it("is that of a provider which has come from another process as a reference", async () => {
    const { urn } = provider({ context: "remote" });
    assert.deepEqual(await addressOf(undefined, { urn }), { context: "remote" });
  });

  it("is refused where a key of the setting is misspelt, which would leave the current context", () => {
    assert.throws(() => clusterOf({ contxt: "a", kubeconfig: "all" }), /cluster has the key "contxt"; write "context"/);
    assert.doesNotThrow(() => clusterOf({ name: "a", kubeconfig: "own", kubeconfigJson: "{}" }));
  });

  it("is refused where envVarMappings leads the provider to another kubeconfig", async () => {
    watchProviders(); // as for an inline program, there is no stack yet
    async function check(args, envVarMappings) {
      const cluster = clusterOf(undefined, provider({ context: "admin", ...args }, { envVarMappings }));
      checkProvider({ ...(await sent(cluster.address)), __kubernetes: await sent(cluster.provider) });
    }
    await assert.rejects(check({}, { WEST: "KUBECONFIG" }), /envVarMappings/);
    await check({ kubeconfig: "west" }, { WEST: "KUBECONFIG" });
    await check({}, { WEST: "SOME_PROFILE" });
  });

  it("is refused at first where only the context of a provider with unseen options names the cluster", async () => {
    const unseen = (args) => ({ urn: provider(args).urn });
    async function check(given, setting, before) {
      const cluster = clusterOf(setting, given);
      checkProvider({ ...(await sent(cluster.address)), __kubernetes: await sent(cluster.provider) }, before);
    }
    watchProviders();
    await check(unseen({ context: "admin" })); // it has taken the value of KUBECONFIG
    delete process.env.KUBECONFIG;
    try {
      await assert.rejects(check(unseen({ context: "admin" })), /cannot see whether its envVarMappings/);
      await check(provider({ context: "admin" }));
      await check(unseen({ context: "admin" }), { context: "admin" });
      await check(unseen({ context: "admin" }), undefined, { component: "in state" });
      for (const args of [{}, { context: "of-stack" }, { context: "admin", kubeconfig: "west" }])
        await check(unseen(args));
    } finally {
      process.env.KUBECONFIG = "/of/this/machine";
    }
  });

  it("has the IDs of what it depends on, also inside components, and an unknown one for a packaged component", async () => {
    const group = (parent, isRemote) =>
      new pulumi.ComponentResource("test:index:Group", `group-${count++}`, {}, { parent }, isRemote);
    const [outer, own] = [group(), group()];
    const made = (parent) => new k8s.core.v1.ConfigMap(`made-${count++}`, {}, { parent });
    for (const parent of [group(outer), own]) made(parent);
    const idsOf = async (dependsOn) => (await sent({ ids: awaitedIds(dependsOn, own) })).ids;
    assert.deepEqual(await idsOf([made(), outer, own, provider({})]), ["id", "id"]);
    assert.deepEqual(await idsOf(group(undefined, true)), [pulumi.runtime.unknownValue]);
  });

  it("has an inline kubeconfig as a secret, and nothing else that was not one", async () => {
    const kubeconfig = asSecret(INLINE);
    assert.deepEqual(await addressOf({ context: "c", kubeconfig: Promise.resolve(KUBECONFIG) }), {
      context: "c",
      kubeconfig,
    });
    assert.deepEqual(await addressOf(pulumi.secret({ kubeconfig: INLINE })), { kubeconfig });
    assert.deepEqual(await addressOf(undefined, provider({ context: pulumi.secret("c") })), { context: asSecret("c") });
  });

  it("has Outputs and Promises as secrets too, with the option secret", async () => {
    const settings = withSecretTexts({ image: Promise.resolve("a"), owner: pulumi.output("b") });
    assert.deepEqual(await sent(settings), { image: asSecret("a"), owner: asSecret("b") });
  });
});

describe("a component's Kubernetes provider", () => {
  const check = (settings) => () => checkProvider({ ...settings, __kubernetes: settings });

  it("is refused if it names no cluster, renders YAML, or overrides the context's cluster", () => {
    assert.throws(check({}), /names no cluster/);
    assert.throws(check({ kubeconfig: INLINE, renderYamlToDirectory: "out" }), /changes no cluster/);
    assert.throws(check({ kubeconfig: INLINE, cluster: "two" }), /sets cluster to another/);
  });

  it("may repeat the context's cluster", () => {
    assert.doesNotThrow(check({ kubeconfig: INLINE, context: "first", cluster: "one" }));
  });
});
