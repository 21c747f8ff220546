// Usage: node sandbox/with-tools.js [--no-kubernetes-provider] <command> [arguments]
// Installs the tools that are missing, bundles the source into dist/, then runs the command with them on PATH.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { checkout, installTools } from "./tools/install.js";

try {
  const withKubernetesProvider = process.argv[2] !== "--no-kubernetes-provider";
  const [command, ...args] = process.argv.slice(withKubernetesProvider ? 2 : 3);
  if (!command) throw new Error("Usage: node sandbox/with-tools.js [--no-kubernetes-provider] <command> [arguments]");
  const { env } = await installTools({ withKubernetesProvider });
  const { bundleAll } = await import("../scripts/bundle.js"); // esbuild may only just have been installed
  await bundleAll(checkout);
  const child = spawn(command, args, { env, stdio: "inherit" });
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  process.on("SIGINT", () => {}); // the terminal sends it to the command too, which may need time to clear up
  const [code] = await once(child, "exit");
  process.exitCode = code ?? 1;
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
