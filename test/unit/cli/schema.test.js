import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import Ajv from "ajv";
import { parse } from "yaml";
import { parseConfig } from "../../../planner/config.ts";
import { checkout } from "../../../sandbox/tools/install.js";
import { SCHEMA_FILE, stackSchema } from "../../../scripts/stack-schema.ts";
import { readProjectFile } from "../../support/berth.js";

const committed = JSON.parse(readFileSync(SCHEMA_FILE, "utf8"));
const validate = new Ajv({ allowUnionTypes: true }).compile(committed);

/** What the schema and the parser each say of these keys under `berth:`. */
function verdicts(yaml) {
  const settings = parse(yaml);
  const config = Object.fromEntries(Object.entries(settings).map(([key, value]) => [`berth:${key}`, value]));
  let parser = true;
  try {
    parseConfig(settings, { context: "test" });
  } catch {
    parser = false;
  }
  return { schema: validate({ config }), parser };
}

const inPool = (fields) => `pools: { a: { selector: x, ${fields} } }`;

describe("the JSON Schema for stack files", () => {
  it("is current (npm run schema)", () => assert.deepEqual(committed, JSON.parse(JSON.stringify(stackSchema()))));

  for (const file of readdirSync(checkout).filter((name) => /^Pulumi\..+\.yaml$/.test(name))) {
    it(`accepts ${file}`, async () =>
      assert.ok(validate(parse(await readProjectFile(file))), JSON.stringify(validate.errors)));
  }

  it("accepts secrets, and the keys of other providers", () => {
    const secret = { secure: "v1:abc" };
    const pools = { a: { selector: secret, labels: { b: secret }, taints: [secret] } };
    assert.ok(
      validate({
        config: { "kubernetes:kubeconfig": secret, "berth:pools": pools, "berth:odf": secret, "aws:region": "x" },
      }),
    );
  });

  for (const yaml of [
    inPool('compute: "True", usenode: no, mayBeEmpty: ON, odf: Host'),
    inPool("taints: a=b:noschedule, tolerate: [{ key: a, effect: NOEXECUTE }, 'b:NoSchedule', c=d: NoSchedule]"),
    inPool("labels: { a: true, b: null, c: '' }, rack: null, remove: { labels: z, taints: [y] }"),
    inPool("eviction: { memoryAvailable: 500Mi, nodeFsInodesFree: 100000 }"),
    "pools: { a: { nodes: n1 }, b: { selector: { gpu: true } } }",
    "odf: { timeout: 1H30m, tolerations: [{ operator: exists }, { key: a, effect: NoExecute, tolerationSeconds: '30' }] }",
    "{ odf: 'False', nodeservice: yes, allow: Reboots, imagePullSecrets: one, smokeTests: { a: 'true' }, pools: null }",
    "nodeservice: { minCpu: 0.5, disks: { exclude: sda, class: { 'sd*': SSD } } }",
  ]) {
    it(`accepts, as the parser does: ${yaml}`, () => assert.deepEqual(verdicts(yaml), { schema: true, parser: true }));
  }

  for (const yaml of [
    "pool: {}",
    "allow: [everything]",
    "odf: { timeout: 15 }",
    "odf: { tolerations: [{ key: a, efect: NoSchedule }] }",
    "nodeservice: { disks: { exlude: sda } }",
    ...["taint: a:NoSchedule", "taints: [a=b]", "taints: a:Never", "taints: [{ key: a }]", "compute: maybe"].map(
      inPool,
    ),
    ...["labels: { version: 1.10 }", "labels: [a]", "odf: all", "eviction: { memory: 1Gi }"].map(inPool),
  ]) {
    it(`flags, as the parser does: ${yaml}`, () => assert.deepEqual(verdicts(yaml), { schema: false, parser: false }));
  }
});
