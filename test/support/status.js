import { findMembers } from "../../features/pools/index.ts";
import { parseConfig } from "../../planner/config.ts";
import { survey } from "../../programs/cli/status/survey.ts";
import { stateOf } from "./workloads.js";

export function membersOf(pools, nodes) {
  return findMembers(parseConfig({ pools }, { context: "c" }).pools, nodes, { owner: "test", runsNodeservice: false });
}

/** What `berth status` finds in a cluster of these objects. */
export function statusOf({
  nodes,
  pods = [],
  csiNodes = new Map(),
  pools = {},
  discovery = { live: [], workloads: [] },
  ...storage
}) {
  const snapshot = { context: "c", nodes, state: stateOf(pods, { csiNodes }), discovery, checks: { skipped: [] } };
  return survey({ ...snapshot, storage: { daemonSets: [], csiDrivers: [], ...storage } }, membersOf(pools, nodes));
}
