import assert from "node:assert/strict";
import { hiding } from "../../../programs/cli/stack/secrets.ts";

describe("hiding secret config", () => {
  it("hides what is marked, unless the stack file spells it out", () => {
    const hide = hiding([{ gone: "hunter2", tier: "infra" }], { tier: "infra" });
    assert.deepEqual(hide({ to: "hunter2", names: ["infra-1"], message: 'wants "hunter2" on' }), {
      to: "[secret]",
      names: ["infra-1"],
      message: 'wants "[secret]" on',
    });
  });

  it("hides an encrypted value even if the file has the same word elsewhere", () => {
    const written = { pools: { lake: { taints: ["a:NoSchedule", { key: "b", value: { secure: "v1:x" } }] } } };
    const config = { pools: { lake: { taints: ["a:NoSchedule", { key: "b", value: "lake" }] } } };
    assert.deepEqual(hiding([config], written)(["b=lake:NoSchedule", "a:NoSchedule"]), [
      "b=[secret]:NoSchedule",
      "a:NoSchedule",
    ]);
  });

  it("hides the parts of a taint, however its effect is spelled", () => {
    const hide = hiding(["tenant=acme:noschedule"], {});
    assert.equal(
      hide("taint tenant:NoSchedule, tenant=acme:NoSchedule"),
      "taint [secret]:NoSchedule, [secret]=[secret]:NoSchedule",
    );
  });

  it("hides a value that a message has quoted or made printable", () => {
    const secret = 'say "hi"\tto (a|b)';
    assert.equal(hiding([secret], {})(`${JSON.stringify(secret)} say "hi"\\u0009to (a|b)`), '"[secret]" [secret]');
  });

  it("hides a short secret as a value, and leaves other words whole", () => {
    assert.deepEqual(hiding(["42"], {})(["42", "cost=42", "node-42"]), ["[secret]", "cost=[secret]", "node-42"]);
  });

  it("leaves berth's fixed words, but not a label that has the name of such a field", () => {
    const hidden = hiding(["ready"], {})({ state: "ready", labels: { state: "ready", ready: "x" } });
    assert.deepEqual(hidden, { state: "ready", labels: { state: "[secret]", "[secret]": "x" } });
  });
});
