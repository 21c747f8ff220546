import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parse } from "yaml";
import { applyConsent, unneededPatterns } from "../../../core/report/apply-consent.ts";
import { consentForRun } from "../../../core/report/consent.ts";
import { isRefusal } from "../../../core/report/finding.ts";
import { nodeSubject } from "../../../core/report/subject.ts";
import { parseConfig } from "../../../planner/config.ts";
import { inWords } from "../../../planner/findings.ts";

const grantsOf = (yaml) => parseConfig({ allow: parse(yaml) }, { context: "a" }).allow;
const refusal = (code, consent, subjects) => ({ code, consent, level: "refusal", values: {}, subjects });
const reboots = (...nodes) => refusal("labelsReboot", "reboots", nodes.map(nodeSubject));
const pods = (name, ...nodes) => ({ type: "name", name, target: { name, nodes } });
const evictions = (...subjects) => refusal("restartEndsMisplacedPods", "evictions", subjects);
const leftovers = (...subjects) => refusal("leftovers", "leftovers", subjects);
const numbered = (length, name) => Array.from({ length }, (_, index) => name(index));

const refused = (findings, yaml) =>
  applyConsent(findings, grantsOf(yaml))
    .filter(isRefusal)
    .flatMap(({ subjects }) => subjects.map(({ name }) => name));

function withVariable(text, act) {
  process.env.BERTH_ALLOW = text;
  try {
    return act();
  } finally {
    delete process.env.BERTH_ALLOW;
  }
}

const fromEnvironment = (text) => withVariable(text, () => consentForRun([]));

function lineFor(findings, given = [], secrets = undefined) {
  const { cure } = inWords(applyConsent(findings, given, secrets).find(isRefusal));
  const [, entries, variable] = /add (.*) to berth:allow, or set BERTH_ALLOW=(\S+) for one run/.exec(cure);
  return { entries, variable };
}

describe("narrowed consent", () => {
  it("is spelled alike in the config and in BERTH_ALLOW", () => {
    const grants = grantsOf("[Stranding, { reboots: [a, b-*], evictions: shop/cart }, { leftovers: '*' }]");
    assert.deepEqual(grants, ["stranding", "evictions:shop/cart", "reboots:a", "reboots:b-*", "leftovers"]);
    assert.deepEqual(fromEnvironment("STRANDING evictions:shop/cart,reboots:a+b-*, leftovers"), grants);
  });

  it("has to spell out a workload that would lose its data, also beside consent that is not narrowed", () => {
    const subjects = [{ type: "name", name: "a/db", target: { name: "a/db", losesData: true } }];
    const loss = { code: "registryLosesImages", level: "refusal", consent: "evictions", values: {}, subjects };
    const { entries, variable } = withVariable("evictions", () => lineFor([loss], consentForRun([])));
    assert.deepEqual([entries, variable], ["{evictions: [a/db]}", "'evictions:a/db+*'"]);
    assert.deepEqual(applyConsent([loss], fromEnvironment(variable.slice(1, -1))).filter(isRefusal), []);
  });

  it("gives nothing where it names nothing, and refuses what is no name", () => {
    assert.deepEqual(grantsOf("[{ reboots: [] }, { evictions: null }]"), []);
    assert.throws(() => grantsOf("{ reboot: a }"), /did you mean "reboots"/);
    assert.throws(() => grantsOf("{ reboots: 'a b' }"), /berth:allow\[0\].reboots\[0\]: must be a node's name/);
    for (const text of ["reboots:", "reboots:a+", "reboots:$(a)"])
      assert.throws(() => fromEnvironment(text), /must name nodes or workloads/);
    assert.throws(() => fromEnvironment("reboots:a,b"), /"b" is not one of/);
  });

  it("turns the part of a finding that it covers into a warning, and refuses the rest", () => {
    const parts = applyConsent([reboots("a-1", "b", "a-2")], grantsOf("{ reboots: a-*, evictions: b }"));
    assert.deepEqual(
      parts.map((part) => [part.level, inWords(part).names]),
      [
        ["warning", ["a-1", "a-2"]],
        ["refusal", ["b"]],
      ],
    );
  });

  it("covers a workload by its name, or by all of its nodes", () => {
    const findings = [evictions(pods("shop/cart", "a"), pods("shop/cart-2", "a", "b"), pods("web/idle"))];
    assert.deepEqual(refused(findings, "{ evictions: shop/cart }"), ["shop/cart-2", "web/idle"]);
    assert.deepEqual(refused(findings, "{ evictions: a }"), ["shop/cart-2", "web/idle"]);
    assert.deepEqual(refused(findings, "{ evictions: [a, b, w*] }"), ["web/idle"]);
    assert.deepEqual(refused([reboots("a.b", "axb")], "{ reboots: [a.b*, '*/*'] }"), ["axb"]);
  });

  it("covers entries by their node or object, and a finding that names nothing only in full", () => {
    const entries = ["Node", "ConfigMap"].map((kind) => ({ type: "entry", kind, name: kind.toLowerCase(), slot: "a" }));
    assert.deepEqual(refused([leftovers(...entries)], "{ leftovers: [node, configmap] }"), ["configmap"]);
    assert.deepEqual(refused([leftovers(...entries)], "{ leftovers: ConfigMap/* }"), ["node"]);
    assert.equal(lineFor([leftovers()], grantsOf("{ leftovers: [a*, '*/*'] }")).entries, "leftovers");
  });

  it("is unneeded entry by entry", () => {
    const given = grantsOf("[stranding, { reboots: [a, b, c*, a/*] }]");
    const unneeded = (consent) => unneededPatterns([reboots("a", "c-1")], given, consent);
    assert.deepEqual([unneeded("reboots"), unneeded("stranding"), unneeded("evictions")], [["b", "a/*"], ["*"], []]);
  });

  describe("that a refusal asks for", () => {
    it("is one line for all refusals, and keeps what BERTH_ALLOW has", () => {
      const findings = [reboots("a", "b", "010"), evictions(pods("shop/cart", "a"))];
      assert.deepEqual(
        withVariable("reboots:b*", () => lineFor(findings, consentForRun(["reboots:a"]))),
        {
          entries: '{evictions: [shop/cart]}, {reboots: ["010"]}',
          variable: "'evictions:shop/cart,reboots:010+b*'",
        },
      );
    });

    it("names each node while the names fit on a line", () => {
      const nodes = [..."abcdefghijkl"].map((letter) => `${letter}-node`);
      assert.equal(lineFor([reboots(...nodes)]).entries, `{reboots: [${nodes.join(", ")}]}`);
    });

    it("is short for 5,000 nodes, and for many workloads", () => {
      const nodes = [...numbered(5000, (index) => `worker-${index}`), "infra-1"];
      assert.equal(lineFor([reboots(...nodes)]).entries, "{reboots: [infra-1, worker-*]}");
      const allButOne = nodes.slice(1).map((name) => `reboots:${name}`);
      assert.equal(lineFor([reboots(...nodes)], allButOne).entries, "{reboots: [worker-0]}");
      const spread = (nodeOf) => evictions(...numbered(40, (index) => pods(`shop/app-${index}`, nodeOf(index))));
      assert.equal(lineFor([spread(() => "a")]).entries, "{evictions: [a]}");
      assert.equal(lineFor([spread((index) => `n${index}`)]).entries, "{evictions: [shop/app-*]}");
    });

    it("has no part of a secret, and nothing that a shell would run", () => {
      const nodes = numbered(20, (index) => `edge-classified${index}`);
      const certain = nodes.map((name) => name.slice("edge-".length));
      assert.equal(lineFor([reboots(...nodes)], [], { certain }).entries, "{reboots: [edge-*]}");
      assert.equal(lineFor([evictions(pods("a/b'; $(c)"))]).variable, "'evictions:a/b*c*'");
    });

    it("always does, in either spelling", async () => {
      const name = fc.stringMatching(/^[ab1.'-]{1,4}$|^[a-z]$|^null$/);
      const workload = fc.tuple(name, name, fc.array(name, { maxLength: 2 }));
      const many = (item) => fc.array(item, { minLength: 1, maxLength: 120, size: "max" });
      const property = fc.property(many(name), many(workload), (nodes, workloads) => {
        const findings = [reboots(...nodes), evictions(...workloads.map(([a, b, on]) => pods(`${a}/${b}`, ...on)))];
        const { entries, variable } = lineFor(findings);
        const grants = grantsOf(`[${entries}]`);
        assert.deepEqual(fromEnvironment(variable.replace(/^'|'$/g, "")), grants);
        assert.ok(entries.length < 1000);
        assert.deepEqual(applyConsent(findings, grants).filter(isRefusal), []);
      });
      await fc.assert(property, { seed: 17, numRuns: 100 });
    });
  });
});
