import { basename } from "node:path";
import { messageOf } from "../../base/errors.ts";
import type { PublishedDisk } from "../../features/nodeservice/contract/published.ts";
import type { DiskClass, NodeServiceConfig } from "../../features/nodeservice/contract/config.ts";
import { wildcard } from "../../base/wildcards.ts";
import { orAfter } from "./deadline.ts";
import { type Disk, type Machine, WHY } from "./machine.ts";
import { Probes } from "./probes.ts";

/** Where the Local Storage Operator and the static provisioner link the disks that they make volumes of. */
const PROVISIONED = ["/mnt/local-storage/*/*", "/mnt/disks/*", "/mnt/fast-disks/*"];
const UDEV_LINKS = "/dev/disk/*/*";
/** Eight letters or digits, and not just zeros with one at the end. Many a handle has those, such as a pool's number. */
const TELLING_SERIAL = /^(?!0+\d$).{8,}$/;

/** What Kubernetes knows about a node's disks. */
export interface Volumes {
  /** The paths of local PersistentVolumes. */
  claims: readonly string[];
  /** The handles of the volumes that CSI drivers have attached. */
  attached: readonly string[];
}

/** A scan that failed has no disks. */
export interface Scan {
  disks: PublishedDisk[];
  failure?: string;
}

export interface Timing {
  /** How long a scan waits for the survey, and then for the probes. */
  patienceMs: number;
  now: () => number;
}

function matcher(pattern: string): (disk: Disk) => boolean {
  const expression = wildcard(pattern);
  // A disk's ID is its WWID only until another disk comes with the same.
  return ({ name, path, id, wwid, serial, aliases }) =>
    [name, id, wwid, serial].some((text) => text !== undefined && expression.test(text)) ||
    [path, ...aliases].some((text) => expression.test(text) || expression.test(basename(text)));
}

/** Clouds and OpenStack give an attached volume its handle, or the start of it, for a serial number. */
function isAttached({ serial = "" }: Disk, handles: readonly string[]): boolean {
  const plain = (text: string): string => text.toLowerCase().replace(/[^a-z0-9]/g, "");
  const wanted = plain(serial);
  return TELLING_SERIAL.test(wanted) && handles.some((handle) => plain(handle).includes(wanted));
}

/** Says of each disk whether it is free. A disk is free only if nothing suggests otherwise. */
export class Scanner {
  readonly #machine: Machine;
  readonly #settings: NodeServiceConfig["disks"];
  readonly #patienceMs: number;
  readonly #probes: Probes;
  readonly #patterns: string[];
  readonly #exclusions: ((disk: Disk) => boolean)[];
  readonly #provisioned = PROVISIONED.map(wildcard);
  readonly #classes: { matches: (disk: Disk) => boolean; is: DiskClass }[];
  #isSurveying = false;

  constructor(machine: Machine, settings: NodeServiceConfig["disks"], timing: Partial<Timing> = {}) {
    const { patienceMs = 5000, now = () => performance.now() } = timing;
    this.#machine = machine;
    this.#settings = settings;
    this.#patienceMs = patienceMs;
    this.#probes = new Probes(machine, settings.allowUnknownData, now);
    this.#exclusions = settings.exclude.map(matcher);

    const byPattern = typeof settings.class === "object" ? settings.class : {};
    this.#classes = Object.entries(byPattern).map(([pattern, is]) => ({ matches: matcher(pattern), is }));
    if (typeof settings.class === "string") {
      this.#classes.push({ matches: (disk) => disk.class !== "nvme", is: settings.class });
    }
    const own = [...settings.exclude, ...Object.keys(byPattern)];
    const links = own.length > 0 ? [UDEV_LINKS, ...own.filter((pattern) => pattern.startsWith("/"))] : [];
    this.#patterns = [...PROVISIONED, ...links];
  }

  async scan({ claims, attached }: Volumes): Promise<Scan> {
    let disks: Disk[];
    try {
      disks = (await this.#survey(claims)).filter((disk) => !isAttached(disk, attached));
    } catch (error) {
      return { disks: [], failure: messageOf(error) };
    }
    const obstacles = new Map(disks.map((disk) => [disk, disk.obstacle ?? this.#ruleAgainst(disk, claims)]));
    const candidates = disks.filter((disk) => obstacles.get(disk) === undefined);
    await this.#probes.update(candidates, this.#patienceMs);

    const judged = disks.map((disk): PublishedDisk => {
      const reason = obstacles.get(disk) ?? this.#probes.reasonAgainst(disk);
      const diskClass = this.#classes.find(({ matches }) => matches(disk))?.is ?? disk.class;
      const { path, id, fingerprint, size } = disk;
      return { path, id, ...(fingerprint && { fingerprint }), class: diskClass, size, ...(reason && { reason }) };
    });
    return { disks: judged.sort((a, b) => (a.path < b.path ? -1 : 1)) };
  }

  /** One that hangs is not joined by another, and its late answer is not used. */
  async #survey(paths: readonly string[]): Promise<Disk[]> {
    const survey = async (): Promise<Disk[]> => {
      this.#isSurveying = true;
      try {
        return await this.#machine.survey({ paths, patterns: this.#patterns });
      } finally {
        this.#isSurveying = false;
      }
    };
    const disks = this.#isSurveying ? undefined : await orAfter(this.#patienceMs, undefined, survey());
    if (!disks) throw new Error("listing the disks and their links timed out");
    return disks;
  }

  #ruleAgainst(disk: Disk, claims: readonly string[]): string | undefined {
    const isClaim = (path: string): boolean =>
      claims.includes(path) || this.#provisioned.some((pattern) => pattern.test(path));
    if ([disk.path, ...disk.aliases].some(isClaim)) return WHY.claimed;
    if (this.#exclusions.some((matches) => matches(disk))) return WHY.excluded;
    if (disk.size < this.#settings.minSize) return WHY.small;
    return disk.isShared && !this.#settings.allowShared ? WHY.shared : undefined;
  }
}
