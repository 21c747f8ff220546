import * as z from "zod";

// The entries of a kubeconfig, under their own names. As in Go, a missing field, a null and an empty value are the same.

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");
const listOf = <T>(item: z.ZodType<T>): z.ZodType<T[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
const mapOf = <T>(value: z.ZodType<T>): z.ZodType<Record<string, T>> =>
  z
    .record(z.string(), value)
    .nullish()
    .transform((map) => map ?? {});
/** kubectl reads YAML 1.1, where `yes` and `on` are true. */
const flag = z.union([z.boolean(), z.stringbool()], "Expected true or false").nullish().transform(Boolean);

export const CONTEXT = z.object({ cluster: text, user: text });

export const CLUSTER = z
  .object({
    server: text.refine(Boolean, "Required"),
    "tls-server-name": text,
    "insecure-skip-tls-verify": flag,
    "certificate-authority": text,
    "certificate-authority-data": text,
    "proxy-url": text,
    "disable-compression": flag,
    extensions: listOf(z.object({ name: text, extension: z.unknown().optional() })),
  })
  .refine(
    (cluster) =>
      !cluster["insecure-skip-tls-verify"] ||
      !(cluster["certificate-authority"] || cluster["certificate-authority-data"]),
    "A certificate authority cannot be combined with insecure-skip-tls-verify",
  );

const PLUGIN = z.object({
  apiVersion: z.enum(["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"]),
  command: text.refine(Boolean, "Required"),
  args: listOf(text),
  env: listOf(z.object({ name: text, value: text })),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: z.enum(["Never", "IfAvailable", "Always", ""]).nullish(),
});

export const USER = z
  .object({
    "client-certificate": text,
    "client-certificate-data": text,
    "client-key": text,
    "client-key-data": text,
    token: text,
    tokenFile: text,
    username: text,
    password: text,
    as: text,
    "as-uid": text,
    "as-groups": listOf(text),
    "as-user-extra": mapOf(listOf(text)),
    exec: PLUGIN.nullish(),
    "auth-provider": z
      .object({
        name: z.literal("oidc", "Like kubectl, berth supports only oidc here. Use your cloud's credential plugin"),
        config: mapOf(text),
      })
      .nullish(),
  })
  // Each of these leaves open who the user is.
  .refine((user) => !((user.token || user.tokenFile) && user.username), "A token cannot be combined with a username")
  .refine((user) => !(user.exec && user["auth-provider"]), "exec cannot be combined with auth-provider")
  .refine(
    (user) => user.as || !(user["as-uid"] || user["as-groups"].length || Object.keys(user["as-user-extra"]).length),
    'as-uid, as-groups and as-user-extra need a user in "as"',
  );

export type Cluster = z.infer<typeof CLUSTER>;
export type User = z.infer<typeof USER>;
export type Plugin = z.infer<typeof PLUGIN>;
