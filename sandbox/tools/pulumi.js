import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { cached } from "./cache.js";
import { fromConda } from "./conda.js";
import { findProgram, runStep } from "./programs.js";

// From this version on, Go fetches the toolchain that a module asks for.
const GO_VERSION = "1.21";
const modules = fileURLToPath(new URL("go", import.meta.url));

/** @typedef {{ output: string, target: string, time: string, tags?: string, stamp?: string }} Binary */

/** @type {Binary[]} */
const CLI = [
  {
    output: "pulumi",
    target: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi",
    time: "about 4 minutes",
    tags: "osusergo,grpcnotrace",
    stamp: "github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v3.277.0",
  },
  { output: "pulumi-language-nodejs", target: "./language-host", time: "seconds", tags: "osusergo,grpcnotrace" },
];

/** @type {Binary[]} */
const KUBERNETES_PROVIDER = [
  {
    output: "pulumi-resource-kubernetes",
    target: ".",
    time: "about 7 minutes",
    stamp: "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version.Version=4.25.0",
  },
];

/** @returns {boolean} Whether PATH has a Pulumi CLI that came with its Node.js language host. */
export function hasOfficialPulumi() {
  const cli = findProgram("pulumi");
  return cli !== undefined && existsSync(join(dirname(realpathSync(cli)), "pulumi-language-nodejs"));
}

/** @returns {Promise<string[]>} Folders with the CLI and the providers, built from Go modules if not yet cached. */
export async function buildPulumi() {
  return [
    await build("pulumi", "language-host/main.go", CLI),
    await build("kubernetes-provider", "main.go", KUBERNETES_PROVIDER),
    fileURLToPath(new URL("../stand-ins/command-provider", import.meta.url)),
  ];
}

/**
 * @param {string} module
 * @param {string} source
 * @param {Binary[]} binaries
 */
function build(module, source, binaries) {
  const cwd = join(modules, module);
  const files = ["go.mod", "go.sum", source].map((file) => readFileSync(join(cwd, file)));
  return cached(module, [...files, JSON.stringify(binaries)], async (directory) => {
    const go = await findGo();
    for (const { output, target, time, tags = "", stamp } of binaries) {
      const flags = ["-trimpath", "-buildvcs=false", `-tags=${tags}`, `-ldflags=-s -w${stamp ? ` -X ${stamp}` : ""}`];
      await runStep(
        `Building ${output} (once, ${time})`,
        [go, "build", ...flags, "-o", join(directory, output), target],
        {
          cwd,
          env: { ...process.env, CGO_ENABLED: "0", GOTOOLCHAIN: "auto" },
        },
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
