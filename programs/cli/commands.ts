import { Command, Option } from "commander";
import { UserError } from "../../base/errors.ts";
import { PACKAGE } from "../../base/package.ts";
import { apply, type ApplyOptions } from "./apply/command.ts";
import { drift, type DriftOptions } from "./drift/command.ts";
import { init, type InitOptions } from "./init/command.ts";
import { release, type ReleaseOptions } from "./release/command.ts";
import { review, type ReviewOptions } from "./review/command.ts";
import { status, type StatusOptions } from "./status/command.ts";
import { endProgress, tell } from "./terminal.ts";
import { vacate, type VacateOptions } from "./vacate/command.ts";

const stack = (): Option => new Option("-s, --stack <name>", "the Pulumi stack (default: the selected one)");
const stacks = (): Option =>
  new Option("-s, --stack <names...>", "one or more Pulumi stacks (default: the selected one)");
const all = (): Option => new Option("--all", "every stack of the project").conflicts("stack");
const kubeconfig = (): Option =>
  new Option("--kubeconfig <file>", "the kubeconfig (default: KUBECONFIG, then ~/.kube/config)");
const format = (...choices: string[]): Option =>
  new Option("--format <format>", "the output format").choices(choices).default(choices[0]);

/** Runs one command and gives its exit code. */
export async function run(argv: readonly string[]): Promise<number> {
  let exitCode = 0;
  const berth = new Command("berth")
    .description("Dedicate Kubernetes nodes with Pulumi.")
    .version(PACKAGE.version)
    .showHelpAfterError("(add --help for usage)");
  const command = (name: string, summary: string, exits: string): Command =>
    berth.command(name).description(summary).addHelpText("after", `\nExit code: ${exits}; 1 on any other failure.`);

  command("init", "write a stack file that describes a cluster as it is, and a Pulumi project if there is none", "0")
    .option("-s, --stack <name>", "the stack to write a file for", "dev")
    .option("--context <name>", "the cluster's context (needed unless the kubeconfig has only one)")
    .addOption(kubeconfig())
    .option("--workflows", "also write GitHub workflows that review and apply every stack, and check it for drift")
    .action(async (options: InitOptions) => {
      exitCode = await init(options);
    });

  command(
    "status",
    "show each node's pools, labels, taints, disks and misplaced pods, and whether each CSI driver can serve it",
    "0; 2 if a node lacks a CSI plugin or an add-on that it needs, or a storage daemon is Pending",
  )
    .addOption(stack())
    .option("--context <name>", "the cluster's context; without --stack, no stack is read")
    .addOption(kubeconfig())
    .option("--kubelets", "ask each kubelet for its eviction thresholds (needs permission for nodes/proxy)")
    .addOption(format("text", "json", "html"))
    .action(async (options: StatusOptions) => {
      exitCode = await status(options);
    });

  command(
    "review",
    "print the preview as a pull-request comment",
    "0; 1 if a stack is refused (the report is still printed)",
  )
    .addOption(stacks())
    .addOption(all())
    .addOption(format("markdown", "json"))
    .option("--save-plan <file>", "also save the plan of these stacks to a file, for berth apply --plan")
    .action(async (options: ReviewOptions) => {
      exitCode = await review(options);
    });

  command(
    "apply",
    "run pulumi up for stacks in the order given, until one fails",
    "0; 1 if a stack is refused, or you answer no",
  )
    .addOption(stacks())
    .addOption(all())
    .option("--plan <file>", "apply only what this plan from berth review shows (default stacks: all in the plan)")
    .option("-y, --yes", "do not ask for confirmation")
    .action(async (options: ApplyOptions) => {
      exitCode = await apply(options);
    });

  command(
    "vacate",
    "evict the pods that run on a pool's nodes but do not tolerate their taints",
    "0; 2 if some pods could not be evicted",
  )
    .requiredOption("--pool <name>", "the pool to vacate")
    .addOption(stack())
    .option("--context <name>", "use this context for the stack's cluster, instead of the stack's own")
    .addOption(kubeconfig())
    .option("--timeout <time>", "how long to wait for a workload that makes no progress", "5m")
    .option("-y, --yes", "do not ask for confirmation")
    .action(async (options: VacateOptions) => {
      exitCode = await vacate(options);
    });

  command("drift", "show what has changed on the cluster since the last pulumi up", "0; 2 on drift")
    .addOption(stacks())
    .addOption(all())
    .addOption(format("text", "json"))
    .action(async (options: DriftOptions) => {
      exitCode = await drift(options);
    });

  command(
    "release",
    "stop managing a stack's labels, taints and tolerations, and leave them in place",
    "0; 1 if you answer no",
  )
    .addOption(stack())
    .option("--owner <name>", "release what this owner (project/stack) manages instead, as for a deleted stack")
    .option("--context <name>", "the cluster's context; without --stack, no stack is read and --owner is needed")
    .addOption(kubeconfig())
    .option("-y, --yes", "do not ask for confirmation")
    .action(async (options: ReleaseOptions) => {
      exitCode = await release(options);
    });

  // A reader such as `head` may leave early.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
  try {
    await berth.parseAsync(argv);
    return exitCode;
  } catch (error) {
    // Node's own message for a file that cannot be read or written names the cause.
    if (!(error instanceof UserError || (error instanceof Error && "syscall" in error))) throw error;
    tell(`error: ${error.message}`, "red");
    return 1;
  } finally {
    endProgress();
  }
}
