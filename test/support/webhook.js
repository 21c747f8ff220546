import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { until } from "./cluster.js";

const CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

/**
 * Runs a mutating webhook on loopback for the updates of the object at `path`. `mutate(object)` gives `{ patch, warnings }`, with a
 * JSON patch, or nothing. Resolves once the API server calls it, to a function that ends it.
 */
export async function startWebhook(cluster, path, mutate) {
  const [resource, name] = path.split("/").slice(-2);
  const [cert, key] = [cluster.plane.certificateFile, cluster.plane.keyFile].map((file) => readFileSync(file));
  let isCalled = false;
  const server = createServer({ cert, key }, async (incoming, outgoing) => {
    const { apiVersion, kind, request } = await json(incoming);
    const { patch, warnings } = mutate(request.object) ?? {};
    const mutation = patch && { patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(patch)).toString("base64") };
    isCalled = true;
    outgoing.setHeader("content-type", "application/json");
    outgoing.end(
      JSON.stringify({ apiVersion, kind, response: { uid: request.uid, allowed: true, warnings, ...mutation } }),
    );
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");

  await cluster.create(CONFIGURATIONS, {
    metadata: { name },
    webhooks: [
      {
        name: "mutate.berth.test",
        clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: cert.toString("base64") },
        rules: [{ operations: ["UPDATE"], apiGroups: ["*"], apiVersions: ["v1"], resources: [resource] }],
        matchConditions: [{ name: "this-one", expression: `request.name == "${name}"` }],
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        failurePolicy: "Ignore",
      },
    ],
  });
  await until("the webhook to be called", () => cluster.patch(`${path}?dryRun=All`, {}).then(() => isCalled));

  return async () => {
    await cluster.delete(`${CONFIGURATIONS}/${name}`);
    server.close().closeAllConnections();
  };
}
