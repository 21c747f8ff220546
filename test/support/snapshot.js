import assert from "node:assert/strict";

/** By kind and name, objects without the server's bookkeeping. */
export function comparable(objects) {
  const entries = objects.map(
    ({ kind = "Node", metadata: { name, labels = {}, annotations = {} }, spec, data = {} }) => [
      `${kind} ${name}`,
      { labels, annotations, spec, data },
    ],
  );
  return Object.fromEntries(entries);
}

/** All nodes and, with `odf`, all of ODF's objects. */
export async function snapshot(cluster, { odf = false } = {}) {
  return comparable([...(await cluster.list("/api/v1/nodes")), ...(odf ? await cluster.odfObjects() : [])]);
}

export async function taintsOf(cluster, name) {
  const { spec } = await cluster.node(name);
  return (spec.taints ?? []).map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`);
}

/** For a run whose preview is not what the test is about. */
export const NO_PREVIEW = { args: ["--skip-preview"] };

/** Gives the output of a command that must succeed. */
export async function succeeds(command) {
  const { ok, output } = await command;
  assert.ok(ok, output);
  return output;
}

/** A command must fail, say all these things, and show no stack trace. */
export async function fails(command, ...patterns) {
  const { ok, output } = await command;
  assert.ok(!ok, output);
  for (const pattern of patterns) assert.match(output, pattern);
  assert.doesNotMatch(output, /^\s+at .*:\d+|unhandled|PromiseRejection/im);
  return output;
}

/** Runs a command, and asserts that it sent no write. */
export async function writesNothing(cluster, command) {
  let result;
  const writes = await cluster.writesDuring(async () => (result = await command()));
  assert.deepEqual(
    writes.map(({ verb, path }) => `${verb} ${path}`),
    [],
  );
  return result;
}
