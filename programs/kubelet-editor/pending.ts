import { UnsupportedHost } from "../../features/thresholds/contract/protocol.ts";
import { configSources, type Files } from "./layout.ts";

/** The properties of the kubelet's unit that say when it started, and from which files. */
export const UNIT_PROPERTIES = ["ExecMainStartTimestamp", "FragmentPath", "DropInPaths", "EnvironmentFiles"];

export interface RunningKubelet {
  argv: readonly string[];
  /** Where `/proc` says that its program is. */
  executable: string;
  /** What `systemctl show` prints for those properties, in UTC. */
  unit: string;
}

/** systemd gives the time in whole seconds. */
const ROUNDING_MS = 1000;
const REPLACED = " (deleted)";

/**
 * Refuses a host on which a restart of the kubelet would also activate somebody else's change. It compares the times of
 * files, because `/configz` has flags and defaults merged in, and so does not show a setting that was deleted.
 */
export function refusePendingChanges(
  { argv, executable, unit }: RunningKubelet,
  files: Files,
  modifiedAt: (path: string) => number | undefined,
): void {
  const [, day, time] = /^ExecMainStartTimestamp=.*?(\d{4}-\d\d-\d\d) ([\d:]{8}) UTC$/m.exec(unit) ?? [];
  if (!day || !time) throw new UnsupportedHost("systemd does not say when the kubelet started");
  const isNewer = (path: string): boolean => (modifiedAt(path) ?? 0) >= Date.parse(`${day}T${time}Z`) + ROUNDING_MS;

  const { config, folder, dropIns } = configSources(argv, files);
  const read = [config ?? [], dropIns, unit.match(/(?<=[= ])\/\S+/g) ?? []].flat().filter(isNewer);
  // Only its folder shows that a drop-in was deleted.
  const changed = read.length === 0 && folder !== undefined && isNewer(folder) ? [folder] : read;
  if (executable.endsWith(REPLACED)) changed.push(executable.slice(0, -REPLACED.length));
  if (changed.length === 0) return;
  throw new UnsupportedHost(
    `${changed.join(", ")} changed after the kubelet started at ${day} ${time} UTC, and berth's restart would activate that change. ` +
      "Check the change, restart the kubelet yourself, and run the command again",
  );
}
