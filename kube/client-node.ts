import { registerHooks } from "node:module";

type ConfigModule = typeof import("@kubernetes/client-node/dist/config.js");

// The library's kubeconfig module takes two names from the index of its thousand generated API classes. Loading them
// all is most of berth's start-up time, so it is handed just those two. That is why package.json pins the version.
const TWO_NAMES = `
  export { createConfiguration } from "./configuration.js";
  export { ServerConfiguration } from "./servers.js";
`;
const MARK = "?kubeconfig-only";

let loading: Promise<ConfigModule> | undefined;

async function load(): Promise<ConfigModule> {
  const url = import.meta.resolve("@kubernetes/client-node/dist/config.js");
  const index = new URL(`gen/index.js${MARK}`, url).href;
  const hooks = registerHooks({
    resolve: (specifier, context, next) =>
      context.parentURL === url && specifier === "./gen/index.js"
        ? { url: index, shortCircuit: true }
        : next(specifier, context),
    load: (target, context, next) =>
      target === index ? { format: "module", source: TWO_NAMES, shortCircuit: true } : next(target, context),
  });
  try {
    return await import("@kubernetes/client-node/dist/config.js");
  } finally {
    hooks.deregister();
  }
}

export function loadKubeconfigLibrary(): Promise<ConfigModule> {
  return (loading ??= load());
}
