import type { TemplateSpec } from "../../kube/objects.ts";

type Container = NonNullable<TemplateSpec["containers"]>[number];

// No field of the API links a CSI driver to its node plugin. What a DaemonSet tells the kubelet is the nearest thing.

const REGISTRY = /(^|[\\/])plugins_registry[\\/]*$/;
const REGISTRATION_FLAG = /-kubelet-registration-path[=\s]+["']?([^\s"']+)/g;

/** A container's command line, with each `$(VAR)` filled in as the kubelet does it. */
function commandLineOf({ command = [], args = [], env = [] }: Container): string {
  const values = new Map<string, string>();
  const expand = (text: string): string =>
    text.replace(/\$\(([^)]+)\)/g, (reference, name: string) => values.get(name) ?? reference);
  for (const { name, value } of env) if (value !== undefined) values.set(name, expand(value));
  return [...command, ...args].map(expand).join(" ");
}

function stepsOf(path: string): string[] {
  return path.split(/[\\/]+/).filter(Boolean);
}

function registrationPathsOf(containers: readonly Container[]): string[] {
  return containers.flatMap((each) =>
    [...commandLineOf(each).matchAll(REGISTRATION_FLAG)].map(([, path = ""]) => path),
  );
}

function directoriesUnderPlugins(path: string): string[] {
  return stepsOf(path).filter((_, index, steps) => steps[index - 1] === "plugins");
}

/** Quick enough to ask of every pod. A listed pod has no command line, so this is all that it shows. */
export function mountsRegistry({ volumes }: TemplateSpec): boolean {
  return volumes?.some(({ hostPath }) => hostPath && REGISTRY.test(hostPath.path)) ?? false;
}

/** Whether a pod registers something with the kubelet. Device plugins do so too. */
export function registersPlugin(spec: TemplateSpec): boolean {
  return mountsRegistry(spec) || registrationPathsOf(spec.containers ?? []).length > 0;
}

/** The known drivers that a pod names: in its registration path, or else in a hostPath, or else in a flag. */
export function driversNamedBy({ containers = [], volumes = [] }: TemplateSpec, known: ReadonlySet<string>): string[] {
  const hostPaths = volumes.flatMap(({ hostPath }) => hostPath?.path ?? []);
  const clues = [
    registrationPathsOf(containers).flatMap(directoriesUnderPlugins),
    hostPaths.flatMap(directoriesUnderPlugins),
    containers.flatMap((container) => commandLineOf(container).split(/[\s=]+/)),
  ];
  return [...new Set(clues.map((names) => names.filter((name) => known.has(name))).find(({ length }) => length > 0))];
}
