import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { cached, cachePath } from "./cache.js";
import { fromConda } from "./conda.js";
import { findProgram, runStep } from "./programs.js";

// From this version on, Go fetches the toolchain that a module asks for.
const GO_VERSION = "1.21";
const modules = fileURLToPath(new URL("go", import.meta.url));

/** @typedef {{ output: string, target: string, time: string, tags?: string, stamp?: string }} Binary */

/** @typedef {{ name: string, source: string, binaries: Binary[] }} GoModule */

/** @type {GoModule} */
const CLI = {
  name: "pulumi",
  source: "language-host/main.go",
  binaries: [
    {
      output: "pulumi",
      target: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi",
      time: "about 4 minutes",
      tags: "osusergo,grpcnotrace",
      stamp: "github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v3.277.0",
    },
    { output: "pulumi-language-nodejs", target: "./language-host", time: "seconds", tags: "osusergo,grpcnotrace" },
  ],
};

/** @type {GoModule} */
const KUBERNETES_PROVIDER = {
  name: "kubernetes-provider",
  source: "main.go",
  binaries: [
    {
      output: "pulumi-resource-kubernetes",
      target: ".",
      time: "about 7 minutes",
      stamp: "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version.Version=4.25.0",
    },
  ],
};

/** @returns {boolean} Whether PATH has a Pulumi CLI that came with its Node.js language host. */
export function hasOfficialPulumi() {
  const cli = findProgram("pulumi");
  return cli !== undefined && existsSync(join(dirname(realpathSync(cli)), "pulumi-language-nodejs"));
}

/**
 * Builds the CLI, unless it is cached. The Kubernetes provider takes longer than all else together, and berth does not
 * use it, so it is built only on request. Its folder is listed either way: a shell then finds it once it is there.
 *
 * @param {boolean} withKubernetesProvider
 * @returns {Promise<string[]>} Folders with the CLI and the providers.
 */
export async function buildPulumi(withKubernetesProvider) {
  return [
    await build(CLI),
    withKubernetesProvider
      ? await build(KUBERNETES_PROVIDER)
      : cachePath(KUBERNETES_PROVIDER.name, pinsOf(KUBERNETES_PROVIDER)),
    fileURLToPath(new URL("../stand-ins/command-provider", import.meta.url)),
  ];
}

/** @param {GoModule} module */
function pinsOf({ name, source, binaries }) {
  const files = ["go.mod", "go.sum", source].map((file) => readFileSync(join(modules, name, file)));
  return [...files, JSON.stringify(binaries)];
}

/** @param {GoModule} module */
function build(module) {
  return cached(module.name, pinsOf(module), async (directory) => {
    const go = await findGo();
    // The compiler collects its garbage less often, and writes no debug information for the linker to throw away.
    const env = { GOGC: "400", ...process.env, CGO_ENABLED: "0", GOTOOLCHAIN: "auto" };
    const common = ["-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false"];
    for (const { output, target, time, tags = "", stamp } of module.binaries) {
      const flags = [...common, `-tags=${tags}`, `-ldflags=-s -w${stamp ? ` -X ${stamp}` : ""}`];
      await runStep(
        `Building ${output} (once, ${time})`,
        [go, "build", ...flags, "-o", join(directory, output), target],
        { cwd: join(modules, module.name), env },
      );
    }
  });
}

async function findGo() {
  const go = findProgram("go");
  const version = go && /go(\d[\d.]*)/.exec(execFileSync(go, ["version"], { encoding: "utf8" }))?.[1];
  if (go && version && version.localeCompare(GO_VERSION, "en", { numeric: true }) >= 0) return go;
  return join(await fromConda("go", [`go-nocgo>=${GO_VERSION}`]), "go");
}
