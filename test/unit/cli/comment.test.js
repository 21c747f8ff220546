import assert from "node:assert/strict";
import * as fc from "fast-check";
import { marked } from "marked";
import { comment } from "../../../programs/cli/review/comment.ts";
import { failedReview } from "../../../programs/cli/review/review.ts";

const GITHUB_LIMIT = 65_536;
const NONE = { groups: [], resources: [] };
const NODES = Array.from({ length: 5000 }, (_, index) => `ip-10-0-${index}.eu-central-1.compute.internal`);

function review({ groups = [], drift = [], findings = [], verdict = "changes", stack = "prod" }) {
  return { stack, verdict, changes: { ...NONE, groups }, drift: { ...NONE, groups: drift }, findings, errors: [] };
}

const label = (to, from) => ({ subject: "label tier", from, to });
const onNodes = (names, ...changes) => ({ kind: "Node", names, changes });
const refusal = (index, topic = "overlap") => ({
  level: "refusal",
  topic,
  message: `For label tier, pool a${index} sets "x" and pool b${index} sets "y". Both have`,
  names: NODES,
  cure: "Give both pools the same value, or narrow a selector.",
});

function tokensOf(markdown) {
  const tokens = [];
  marked.walkTokens(marked.lexer(markdown), (token) => void tokens.push(token));
  return tokens;
}

describe("the comment of berth review", () => {
  it("shows each refusal with its cure, and each change as old → new", () => {
    const text = comment([
      review({ verdict: "refused", findings: [refusal(1)], groups: [onNodes(NODES, label("b", "a"))] }),
    ]);
    assert.match(text, /⛔ \*\*Refused:\*\* For label tier, pool a1 .* and 4980 more\.\n {2}- \*\*Fix:\*\* Give both/);
    assert.match(text, /5000 Nodes: .* and 4980 more\n {2}label tier: a → b\n/);
    assert.doesNotMatch(text, /Shortened/);
  });

  it("folds stacks with the same change into one screen, and keeps apart one whose old value is another", () => {
    const edges = Array.from({ length: 30 }, (_, index) =>
      review({ stack: `edge-${index}`, groups: [onNodes([`n${index}`], label("b", index === 7 ? "odd" : "a"))] }),
    );
    const text = comment(edges);
    assert.match(text, /\| `edge-0`, `edge-1`, `edge-2` and 26 more \|[^]*### 29 stacks[^]*`edge-29`\./);
    assert.match(text, /29 Nodes: n0 \(edge-0\), .*\n {2}label tier: a → b\n[^]*### `edge-7`[^]*Node n7\n.*odd → b/);
    assert.ok(text.split("\n").length <= 40, text);
  });

  it("fits in a comment when each of 5,000 nodes has its own change, and drops none of 300 refusals", () => {
    const groups = NODES.map((name, index) => onNodes([name], label("é".repeat(60), `old-${index}`)));
    const warnings = NODES.map((name) => ({ level: "warning", topic: "rack", message: `About ${name}.` }));
    const stacks = ["a", "b", "c"].map((stack, offset) => {
      const refusals = Array.from({ length: 100 }, (_, index) => refusal(offset * 100 + index));
      return review({ stack, verdict: "refused", groups, drift: groups, findings: [...warnings, ...refusals] });
    });
    const text = comment(stacks);
    assert.ok(Buffer.byteLength(text) < GITHUB_LIMIT, `${Buffer.byteLength(text)} bytes`);
    for (let index = 0; index < 300; index++) assert.ok(text.includes(`pool a${index} sets`), `refusal ${index}`);
    assert.match(text, /Shortened to fit/);
  });

  it("counts the refusals that cannot fit, and still shows every kind", () => {
    const findings = [...NODES.map((_, index) => ({ ...refusal(index), names: ["n"] })), refusal("last", "stranding")];
    const text = comment([review({ verdict: "refused", findings })]);
    assert.ok(Buffer.byteLength(text) < GITHUB_LIMIT);
    const [, more] = /(\d+) more like these/.exec(text);
    assert.equal(text.match(/pool a\d+ sets/g).length + Number(more), 5000);
    assert.match(text, /pool alast sets/);
  });

  it("fits with an annotation of 200 KB", () => {
    assert.ok(comment([review({ groups: [onNodes(["n"], label("x".repeat(200_000)))] })]).length < 2000);
  });

  it("keeps any text from the cluster or the config as text", async () => {
    const pieces = [
      "`",
      "```",
      "~~~",
      "\n",
      "\n\n",
      "\r",
      " ",
      "|",
      "\\",
      "*",
      "_",
      "# ",
      "- ",
      "1. ",
      ">",
      "a",
      ":",
      ".",
      "\u001b[2J",
    ];
    const active = [
      "<img src=x>",
      "</details>",
      "<!--",
      "[a](b)",
      "@team",
      "#1",
      "www.example.com",
      "http://a.b",
      ":+1:",
      "&lt;",
      "$x$",
    ];
    const hostile = fc
      .array(fc.constantFrom(...pieces, ...active), { minLength: 1, maxLength: 8 })
      .map((parts) => parts.join(""));
    const render = (text) => {
      const finding = {
        level: "refusal",
        topic: "conflict",
        message: `Wants ${text} on`,
        names: [text],
        cure: `Fix ${text} now.`,
      };
      const groups = [onNodes([text], { subject: text, from: text, to: text })];
      return comment([review({ verdict: "refused", groups, findings: [finding] }), failedReview("other", text)]);
    };
    const structure = (tokens) =>
      tokens
        .filter(({ type }) => !["text", "codespan"].includes(type))
        .map(({ type, raw }) => (type === "html" ? raw : type));
    const harmless = structure(tokensOf(render("word")));

    const property = fc.property(hostile, (text) => {
      const tokens = tokensOf(render(text));
      assert.deepEqual(structure(tokens), harmless);
      // GitHub makes mentions, references, emoji and formulas of what is left as prose.
      const prose = tokens.filter(({ type, tokens: inner }) => type === "text" && !inner).map(({ raw }) => raw);
      assert.doesNotMatch(prose.join(" "), /[@#$&<]|:\S+:/);
      assert.ok(!render(text).includes("\u001b"));
    });
    await fc.assert(property, { seed: 6, numRuns: 300 });
  });
});
