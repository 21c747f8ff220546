import { basename, isAbsolute, join } from "node:path";
import { KUBELET_DEFAULTS, type Signals, signalsText, unmet } from "../../features/thresholds/contract/signals.ts";
import { type Attempt, UnsupportedHost } from "../../features/thresholds/contract/protocol.ts";
import { evictionHardIn, signalsSetBy } from "./config-text.ts";

const DROP_IN = "99-berth-eviction.conf";
/** Earlier kubelets read drop-ins only on request, and 1.28 lets one reset the fields that it does not set. */
const FIRST_MINOR_WITH_DROP_INS = 30;

/** A host's files, by absolute path. */
export interface Files {
  /** Undefined if there is no such file. */
  read: (path: string) => string | undefined;
  /** The paths of all files under a folder, relative to it. */
  list: (folder: string) => string[];
  /** The path with its symbolic links followed. */
  resolve: (path: string) => string;
}

/** The file that berth's signals go into. */
export interface Place {
  path: string;
  isDropIn: boolean;
}

/** The last value given. The kubelet takes `_` for `-` in the names of flags. */
function flagIn(argv: readonly string[], name: string): string | undefined {
  const values = argv.flatMap((argument, index) => {
    const [, flag, value] = /^--([^=]+)(?:=(.*))?$/s.exec(argument) ?? [];
    return flag?.replaceAll("_", "-") === name ? [value ?? argv[index + 1] ?? ""] : [];
  });
  return values.at(-1);
}

function pathIn(argv: readonly string[], name: string, files: Files): string | undefined {
  const path = flagIn(argv, name);
  if (path && !isAbsolute(path)) throw new UnsupportedHost(`the kubelet's --${name} is a relative path, ${path}`);
  return path ? files.resolve(path) : undefined;
}

/** Finds where a kubelet with this command line would take the signals from, with nothing to override them. */
export function placeFor(argv: readonly string[], { wanted, kubeletMinor }: Attempt, files: Files): Place {
  const program = basename(argv[0] ?? "");
  if (program !== "kubelet") throw new UnsupportedHost(`kubelet.service runs ${program}, not the kubelet itself`);
  if (flagIn(argv, "eviction-hard") !== undefined) {
    throw new UnsupportedHost("the kubelet's --eviction-hard flag overrides every file; move it into the config file");
  }
  const [config, folder] = [pathIn(argv, "config", files), pathIn(argv, "config-dir", files)];
  if (config === undefined) throw new UnsupportedHost("the kubelet runs without a --config file");
  if (folder === undefined) return { path: config, isDropIn: false };

  const isDropIn = kubeletMinor >= FIRST_MINOR_WITH_DROP_INS;
  for (const name of files.list(folder)) {
    if (!name.endsWith(".conf") || (isDropIn && name <= DROP_IN)) continue;
    const path = join(folder, name);
    const theirs = evictionHardIn({ path, text: files.read(path) ?? "" });
    if (theirs && (!isDropIn || unmet(wanted, { ...wanted, ...theirs }).length > 0)) {
      throw new UnsupportedHost(`${path} would override berth's thresholds with ${signalsText(theirs)}`);
    }
  }
  return { path: isDropIn ? join(folder, DROP_IN) : config, isDropIn };
}

/** Where a kubelet with this command line takes its config from. The drop-ins are in the order that it reads them. */
export function configSources(
  argv: readonly string[],
  files: Files,
): { config?: string; folder?: string; dropIns: string[] } {
  const [config, folder] = [pathIn(argv, "config", files), pathIn(argv, "config-dir", files)];
  const paths = folder === undefined ? [] : files.list(folder).map((name) => join(folder, name));
  return { config, folder, dropIns: paths.filter((path) => path.endsWith(".conf")).sort() };
}

/** The thresholds that a kubelet with this command line takes from its files. */
export function thresholdsFrom(argv: readonly string[], files: Files): Signals {
  const { config, dropIns } = configSources(argv, files);
  const base = signalsSetBy(config && files.read(config)) ?? KUBELET_DEFAULTS;
  return dropIns.reduce((signals, path) => ({ ...signals, ...signalsSetBy(files.read(path)) }), base);
}
