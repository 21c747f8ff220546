import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const linesOf = (path: string): string[] => readFileSync(path, "utf8").trim().split("\n");

/** This process's cgroup in each mounted hierarchy. */
function ownCgroups(): string[] {
  const memberships = linesOf("/proc/self/cgroup").map((line) => line.split(":"));
  return linesOf("/proc/mounts").flatMap((line) => {
    const [, mountPoint = "", type = "", options = ""] = line.split(" ");
    if (!type.startsWith("cgroup") || !mountPoint.startsWith("/sys/fs/cgroup")) return [];
    const isHere = (controllers = ""): boolean =>
      type === "cgroup2" ? controllers === "" : options.split(",").includes(controllers.replace(/,.*/, ""));
    return join(mountPoint, memberships.find(([, controllers]) => isHere(controllers))?.[2] ?? "");
  });
}

/** Makes a cgroup of this name under each of this process's own. */
export function makeCgroups(name: string): string[] {
  return ownCgroups().map((parent) => {
    const cgroup = join(parent, name);
    mkdirSync(cgroup);
    // A new cpuset has no processors and no memory, and takes no process until it has.
    for (const file of ["cpuset.cpus", "cpuset.mems"].filter((file) => existsSync(join(cgroup, file)))) {
      writeFileSync(join(cgroup, file), readFileSync(join(parent, file)));
    }
    return cgroup;
  });
}

export function removeCgroup(cgroup: string): void {
  if (!existsSync(cgroup)) return;
  for (const entry of readdirSync(cgroup, { withFileTypes: true })) {
    if (entry.isDirectory()) removeCgroup(join(cgroup, entry.name));
  }
  rmdirSync(cgroup);
}
