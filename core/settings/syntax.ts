import * as z from "zod";
import { isMap } from "../../base/json.ts";
import { EFFECTS, type Taint, type Toleration } from "../../kube/objects.ts";
import { tolerationFor } from "../../kube/taints.ts";
import { either, oneOf, section, text, trimmed } from "./values.ts";

// Kubernetes' rules for keys, values, taints and tolerations. An add-on's CRDs may check none of them, and store what they get.

const NAME = /^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i;
const SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const NAME_RULE = `up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end`;

function isKey(key: string): boolean {
  const slash = key.indexOf("/");
  return NAME.test(key.slice(slash + 1)) && (slash < 0 || SUBDOMAIN.test(key.slice(0, slash)));
}

function unless(what: string, rule: string): { error: (issue: { input: unknown }) => string } {
  return { error: ({ input }) => `${JSON.stringify(input)} is not a valid ${what}: use ${rule}` };
}

export const keyName = text.refine(isKey, unless("key", `${NAME_RULE}, after an optional prefix like example.com/`));
export const labelValue = trimmed.refine((value) => value === "" || NAME.test(value), unless("value", NAME_RULE));
export const plainName = text.refine((name) => NAME.test(name), unless("name", NAME_RULE));
export const objectName = text.refine(
  (name) => SUBDOMAIN.test(name),
  unless("name", `lower-case letters, digits, "-" and "."`),
);

export const daemonSetPattern = text.refine((name) => /^[a-z0-9*-]+\/[a-z0-9*.-]+$/.test(name), {
  error: ({ input }) =>
    `${JSON.stringify(input)} is not a DaemonSet: write namespace/name, where * stands for any text`,
});

export const effect = oneOf(EFFECTS);

const taintFields = section({ key: keyName, value: labelValue.optional(), effect });

/** `key=value:Effect` or `key:Effect`, in fields. */
const taintString = text
  .transform((written, context): unknown => {
    const [, key, value, effectName] = /^([^=:]*)(?:=([^=:]*))?:([^=:]*[^=:-])$/.exec(written) ?? [];
    if (key !== undefined) return { key, value, effect: effectName };
    const cure = written.endsWith("-")
      ? "to remove a taint, list its key under remove.taints"
      : "write key=value:Effect or key:Effect, such as dedicated=infra:NoSchedule";
    context.addIssue(`${JSON.stringify(written)} is not a taint: ${cure}`);
    return z.NEVER;
  })
  .pipe(taintFields);

/** With a space after its colon, YAML reads `key=value: Effect` as a map. It can only have been meant as a string. */
function rejoined(value: unknown): unknown {
  const [only, ...more] = isMap(value) ? Object.entries(value) : [];
  const { data } = effect.safeParse(only?.[1]);
  return only && data && more.length === 0 && only[0] !== "effect" ? `${only[0]}:${data}` : value;
}

export const taint: z.ZodType<Taint> = z
  .preprocess(rejoined, either(isMap, taintFields, taintString))
  .transform(({ key, value, effect }) => (value ? { key, value, effect } : { key, effect }));

const SECONDS_RULE = "must be a whole number of seconds";

const tolerationFields = section({
  key: keyName.optional(),
  operator: oneOf(["Equal", "Exists"]).default("Equal"),
  value: labelValue.optional(),
  effect: effect.optional(),
  tolerationSeconds: z.coerce.number(SECONDS_RULE).int(SECONDS_RULE).min(0, SECONDS_RULE).optional(),
})
  .refine(
    ({ operator, value }) => operator === "Equal" || !value,
    "operator Exists takes no value; remove the operator or the value",
  )
  .refine(({ operator, key }) => operator === "Exists" || key, "needs a key, or operator Exists to tolerate any key")
  .refine(
    ({ effect, tolerationSeconds }) => tolerationSeconds === undefined || effect === "NoExecute",
    "tolerationSeconds needs effect NoExecute",
  );

export const toleration: z.ZodType<Toleration> = z.preprocess(
  rejoined,
  either(isMap, tolerationFields, taintString.transform(tolerationFor)),
);

/** A taint as kubectl writes it (`key=value:Effect`, `key:Effect`), or in fields. */
export type TaintSetting = string | { key: string; value?: string; effect: Taint["effect"] };

/** The same strings as a taint, where no value means `Exists`, or a Kubernetes toleration. */
export type TolerationSetting = string | Toleration;
