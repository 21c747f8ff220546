import assert from "node:assert/strict";
import { redactor } from "../../../core/report/redact.ts";
import { secretsOfConfig } from "../../../programs/cli/stack/config-secrets.ts";

const hiding = (...certain) => redactor({ certain });

/** For a key that Pulumi marks as secret, and that the stack file has as `written`. */
function hidingConfig(value, written) {
  const config = { "berth:pools": { value: JSON.stringify(value), secret: true } };
  return redactor(secretsOfConfig(config, { "berth:pools": written }));
}

describe("hiding secret config", () => {
  it("hides what is marked, unless the stack file spells it out", () => {
    const hide = hidingConfig({ gone: "hunter2", tier: "infra" }, { tier: "infra" });
    assert.deepEqual(hide({ to: "hunter2", names: ["infra-1"], message: 'wants "hunter2" on' }), {
      to: "[secret]",
      names: ["infra-1"],
      message: 'wants "[secret]" on',
    });
  });

  it("hides the short value of a secret taint in a toleration to paste", () => {
    assert.equal(hiding("team=a:NoSchedule")('{ key: "team", value: "a" }'), '{ key: "[secret]", value: "[secret]" }');
  });

  it("hides an encrypted value even if the file has the same word elsewhere", () => {
    const written = { lake: { taints: ["a:NoSchedule", { key: "b", value: { secure: "v1:x" } }] } };
    const config = { lake: { taints: ["a:NoSchedule", { key: "b", value: "lake" }] } };
    assert.deepEqual(hidingConfig(config, written)(["b=lake:NoSchedule", "a:NoSchedule"]), [
      "b=[secret]:NoSchedule",
      "a:NoSchedule",
    ]);
  });

  it("hides a former secret, unless the settings now have it in the open", () => {
    const redact = redactor({ certain: [], possible: ["hunter2", "infra"], open: ["infra"] });
    assert.deepEqual(redact(["hunter2", "infra"]), ["[secret]", "infra"]);
  });

  it("hides the parts of a taint, however its effect is spelled", () => {
    const hide = hiding("tenant=acme:noschedule");
    assert.equal(
      hide("taint tenant:NoSchedule, tenant=acme:NoSchedule"),
      "taint [secret]:NoSchedule, [secret]=[secret]:NoSchedule",
    );
  });

  it("hides a value that a message has quoted or made printable", () => {
    const secret = 'say "hi"\tto (a|b)';
    assert.equal(hiding(secret)(`${JSON.stringify(secret)} say "hi"\\u0009to (a|b)`), '"[secret]" [secret]');
  });

  it("hides a short secret as a value, and leaves other words whole", () => {
    assert.deepEqual(hiding("42")(["42", "cost=42", "node-42"]), ["[secret]", "cost=[secret]", "node-42"]);
  });

  it("leaves berth's fixed words, but not a label that has the name of such a field", () => {
    const hidden = hiding("ready")({ state: "ready", labels: { state: "ready", ready: "x" } });
    assert.deepEqual(hidden, { state: "ready", labels: { state: "[secret]", "[secret]": "x" } });
  });
});
