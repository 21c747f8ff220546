import { UserError } from "../../../base/errors.ts";
import { count, listNames } from "../../../base/text.ts";
import { projectIn, stackFilePath } from "../../../components/project.ts";
import { findingText } from "../../../core/report/text.ts";
import { type ClusterAddress, isInline } from "../../../kube/address.ts";
import { contextsOf } from "../../../kube/kubeconfig/index.ts";
import { onTarget } from "../target.ts";
import { paint, print, progress, tell } from "../terminal.ts";
import { describeCluster } from "./describe.ts";
import {
  installStep,
  requireRoomForProject,
  schemaPath,
  whyCiCannotInstall,
  writeProject,
  writeStackFile,
  writeWorkflows,
} from "./project.ts";
import { configIn, readStackFile, stackFileText } from "./stack-file.ts";

export interface InitOptions extends ClusterAddress {
  stack: string;
  workflows?: boolean;
}

/** What the file names already must be the cluster that is described. */
function addressFrom(config: Record<string, unknown>, flags: ClusterAddress, file: string): ClusterAddress {
  function choose(key: keyof ClusterAddress): string | undefined {
    const [written, flag] = [config[`kubernetes:${key}`], flags[key]];
    if (written === undefined || (typeof written !== "string" && flag !== undefined)) return flag;
    if (typeof written !== "string")
      throw new UserError(
        "usage",
        `kubernetes:${key} is a secret in ${file}, so berth init cannot read it. Name the cluster with --${key}.`,
      );
    if ((flag ?? written) !== written)
      throw new UserError("usage", `${file} already sets kubernetes:${key} to a different value. Omit --${key}.`);
    return written;
  }
  if (config["kubernetes:kubeconfig"] === undefined && isInline(flags.kubeconfig ?? ""))
    throw new UserError("usage", `--kubeconfig must be a path, because it is written to ${file} unencrypted.`);
  return { context: choose("context"), kubeconfig: choose("kubeconfig") };
}

/** Never the one that happens to be current. */
function chooseContext(address: ClusterAddress): string {
  if (address.context !== undefined) return address.context;
  const [only, ...others] = contextsOf(address);
  if (only === undefined)
    throw new UserError("usage", "There is no kubeconfig with a context. Set KUBECONFIG, or add --kubeconfig.");
  if (others.length > 0)
    throw new UserError("usage", `Name the cluster with --context: ${listNames([only, ...others])}.`);
  return only;
}

function nextSteps(stack: string, hasStack: boolean): string[] {
  return [...installStep(), ...(hasStack ? [] : [`pulumi stack init ${stack}`]), `pulumi preview --stack ${stack}`];
}

function warnOfCi(): void {
  const why = whyCiCannotInstall();
  if (why) tell(`warning: ${why}`, "yellow");
}

export async function init({ stack, workflows, context, kubeconfig }: InitOptions): Promise<number> {
  if (!/^([\w.-]+\/){0,2}[\w.-]{1,100}$/.test(stack))
    throw new UserError("usage", `"${stack}" is not a valid stack name. Use letters, digits, "-", "_" and ".".`);
  const project = projectIn(".");
  const file = stackFilePath(project, stack);
  const document = readStackFile(file);
  const config = configIn(document);
  if (Object.keys(config).some((key) => key.startsWith("berth:"))) {
    if (!workflows)
      throw new UserError(
        "usage",
        `${file} already has berth settings. Choose another stack with --stack, or delete those settings.`,
      );
    print(paint(`Wrote ${listNames(writeWorkflows()) || "nothing: the workflows already exist"}.`));
    warnOfCi();
    return 0;
  }
  const isNew = project === undefined;
  if (isNew) requireRoomForProject();

  const source = addressFrom(config, { context, kubeconfig }, file);
  const address = { ...source, context: chooseContext(source) };
  const { pools, findings } = await onTarget(address, ({ api }) => describeCluster(api, progress));

  const schema = schemaPath(file, isNew);
  const hasStack = ["encryptionsalt", "secretsprovider"].some((key) => document.has(key));
  writeStackFile(file, stackFileText(document, { address, schema, pools, findings }));
  const others = [...(isNew ? writeProject() : []), ...(workflows ? writeWorkflows() : [])];

  print(paint(`Wrote ${file}, with ${count(pools.length, "pool")}: ${listNames(pools.map(({ name }) => name))}.`));
  if (others.length > 0) print(paint(`Wrote ${listNames(others)}.`));
  for (const each of findings) print(`${paint("found:", "yellow")} ${findingText(each)}`);
  print(paint(["", "Next:", ...nextSteps(stack, hasStack).map((step) => `  ${step}`)].join("\n")));
  if (workflows) warnOfCi();
  return 0;
}
