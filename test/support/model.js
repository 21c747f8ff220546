// What two stacks and another writer should make of a cluster. It shares no code with berth.
// A place is `node kind key`. A pool is `{ selector, odf, wish }`, and a wish maps `kind key` to a value, or to null
// for "must be absent". Every taint is NoSchedule, and a toleration is written `key=value`.
import { isDeepStrictEqual } from "node:util";

export const MEMBERS = { "side=left": ["a", "b"], "side=right": ["c"], side: ["a", "b", "c"] };

export const withoutAbsent = (state) => Object.fromEntries(Object.entries(state).filter(([, value]) => value !== null));

function claimsOf(pool) {
  if (!pool) return {};
  const wishes = Object.entries(pool.wish);
  return Object.fromEntries(
    MEMBERS[pool.selector].flatMap((node) => wishes.map(([slot, value]) => [`${node} ${slot}`, value])),
  );
}

/** The taints among some places, as `[node, "key=value"]`. */
function taintsIn(state) {
  return Object.entries(withoutAbsent(state)).flatMap(([place, value]) => {
    const [node, kind, key] = place.split(" ");
    return kind === "taint" ? [[node, `${key}=${value}`]] : [];
  });
}

const mountedBy = (pool) => (pool?.odf === "mount" ? taintsIn(claimsOf(pool)) : []);
const tolerationsOf = (pool) => mountedBy(pool).map(([, taint]) => taint);
const onNode = (taints, node) => taints.flatMap(([name, taint]) => (name === node ? [taint] : [])).sort();
const disagree = (ours, theirs) => Object.keys(ours).some((place) => place in theirs && theirs[place] !== ours[place]);

export class Model {
  /** By stack, the pool of its last finished up. */
  pools = {};
  /** Others' edits to places that a stack holds. */
  drift = {};

  /** `base` is what the nodes would be with no berth, and `podNode` where the pod with a volume runs. */
  constructor(base, podNode) {
    this.base = { ...base };
    this.podNode = podNode;
  }

  get held() {
    return Object.assign({}, ...Object.values(this.pools).map(claimsOf));
  }

  /** By place, what the nodes should have. */
  get state() {
    return withoutAbsent({ ...this.base, ...this.held, ...this.drift });
  }

  /** Those that the CSI plugins should have from berth. */
  get tolerations() {
    return [...new Set(Object.values(this.pools).flatMap(tolerationsOf))].sort();
  }

  taintsOn(node) {
    return onNode(taintsIn(this.state), node);
  }

  /** Whether the CSI plugins can run on the node. */
  serves(node) {
    return this.taintsOn(node).every((taint) => this.tolerations.includes(taint));
  }

  /** Whether the taint is either not on the node, or there for a stack that wants volumes to mount. */
  covers(node, taint) {
    const mounted = onNode(Object.values(this.pools).flatMap(mountedBy), node);
    return mounted.includes(taint) || !this.taintsOn(node).includes(taint);
  }

  editAsOther(place, value) {
    (place in this.held ? this.drift : this.base)[place] = value;
  }

  /** The model once the stack has applied the pool, or with no pool, has been destroyed. */
  after(stack, pool) {
    const next = Object.assign(new Model(this.base, this.podNode), { pools: { ...this.pools, [stack]: pool } });
    const [before, held, wanted] = [this.held, next.held, claimsOf(pool)];
    for (const [place, theirs] of Object.entries(this.drift)) {
      // Fixed drift is gone, unless the slot had always been empty. Drift that is let go of stays.
      const isKept =
        place in wanted
          ? before[place] === null && (this.base[place] ?? null) === null
          : !(place in held) && theirs !== before[place];
      if (isKept) next.base[place] = theirs;
      if (place in held && !(place in wanted)) next.drift[place] = theirs;
    }
    return next;
  }

  /** Whether a run must send no write even though it succeeds. */
  isIdle({ stack, pool, way, resources }) {
    if (way === "target" && resources === "claims") return true;
    const [wanted, own] = [pool, this.pools[stack]].map((either) => [claimsOf(either), either?.odf]);
    const hasDrift = Object.keys(claimsOf(pool)).some((place) => place in this.drift);
    return isDeepStrictEqual(wanted, own) && !hasDrift && way !== "rename";
  }

  /** Every reason for which berth may refuse a run, each with words that it then says and whether it must. */
  refusalsOf({ stack, pool, way, resources }) {
    const other = stack === "x" ? "y" : "x";
    const [wanted, own, next] = [claimsOf(pool), claimsOf(this.pools[stack]), this.after(stack, pool)];
    const drops =
      Object.keys(own).some((place) => !(place in wanted)) ||
      tolerationsOf(this.pools[stack]).some((toleration) => !tolerationsOf(pool).includes(toleration));
    const { podNode } = this;
    const storageOf = (model) => JSON.stringify([model.taintsOn(podNode), model.tolerations]);
    const applies = !(way === "target" && resources === "claims");

    return [
      disagree(wanted, claimsOf(this.pools[other])) && { says: `berth/${other}`, isCertain: applies },
      way === "rename" && disagree(wanted, own) && { says: `berth/${stack}` },
      way === "target" && resources === "rollout" && { says: "--target" },
      // A resource under a new URN starts with no state, and so does not know the entries that it would drop.
      ["replace", "rename", "move"].includes(way) && drops && { says: "leftovers" },
      // Behind somebody else's taint the plugin runs on until its next rollout, which this run may start.
      !next.serves(podNode) &&
        storageOf(next) !== storageOf(this) && { says: "stranding", isCertain: applies && this.serves(podNode) },
    ].filter(Boolean);
  }
}
