/** The settings that have to be one stack's own, each with the reason. */
export const NOT_SHARED: Readonly<Record<string, string>> = {
  allow: "each stack needs its own consent",
  owner: "each stack needs a name of its own",
};
