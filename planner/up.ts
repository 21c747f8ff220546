import { type Consent, consentOf, type StackContext } from "../core/steps/stack-context.ts";
import type { KubeApi } from "../kube/api.ts";
import { byName, type KubeObject, nameOf, type Node } from "../kube/objects.ts";
import type { OverlayPlan } from "../core/overlay/plan.ts";
import { readNodes, type Permission } from "../kube/cluster.ts";
import type { Config } from "./config.ts";
import { type EvictionPlan, planEviction } from "../features/thresholds/plan.ts";
import { checkImpact } from "../core/guards/check.ts";
import { newTaintsOf } from "../core/guards/node-changes.ts";
import { findCompetingControllers } from "../core/guards/competing-controllers.ts";
import type { Reader } from "../core/guards/impact-input.ts";
import { findMembers } from "../features/pools/members.ts";
import { planPools, type PoolsPlan } from "../features/pools/plan.ts";
import type { Pool } from "../features/pools/schema.ts";
import { type NodeServicePlan, planNodeService } from "../features/nodeservice/plan.ts";
import { applyConsent, combine, type Finding, ifPermitted, type Report } from "../core/report/report.ts";
import { findGaps } from "../features/addons/odf/coverage.ts";
import { discoverOdf } from "../features/addons/odf/discover.ts";
import { type OdfPlan, planOdf } from "../features/addons/odf/plan.ts";
import { waitWork, type WaitWork } from "../features/addons/odf/wait.ts";
import { wantedBy } from "../features/addons/odf/wanted.ts";

export interface Plan {
  report: Report;
  /** Each pool with its nodes as they will be. */
  members: { pool: Pool; nodes: Node[] }[];
  pools: PoolsPlan;
  odf: OdfPlan;
  odfWait: WaitWork;
  nodeservice: NodeServicePlan;
  eviction: EvictionPlan;
  /** What applying the plan takes. */
  permissions: Permission[];
}

export interface Planning {
  api: KubeApi;
  site: StackContext;
  /** A preview may skip a safety check that its identity cannot make. A run that writes may not. */
  isPreview: boolean;
}

function permissionsFor(overlay: OverlayPlan<KubeObject>): Permission[] {
  const written = new Set(overlay.objects.filter(({ writes }) => writes.both).map(({ kind }) => kind));
  return overlay.sources.filter(({ kind }) => written.has(kind)).map((collection) => ({ verb: "patch", collection }));
}

function unneededConsent(
  given: ReadonlySet<Consent>,
  findings: readonly Finding[],
  mayHaveLeftovers: boolean,
): Finding[] {
  const isNeeded = (consent: Consent): boolean =>
    consent === "leftovers" ? mayHaveLeftovers : findings.some((finding) => finding.consent === consent);
  return [...given]
    .filter((consent) => !isNeeded(consent))
    .map((consent) => ({
      level: "warning",
      topic: "consent",
      message: `This run does not need consent to ${consent}.`,
      cure: "Take it away, so that it does not let a later change through unseen.",
    }));
}

/** Reads the cluster, and works out what `up` does and what follows from it. Writes nothing. */
export async function planBerth(config: Config, { api, site, isPreview }: Planning): Promise<Plan> {
  const given = consentOf(site);
  const skipped: Finding[] = [];
  const discovering = discoverOdf(api);
  const [nodes, discovery = { workloads: [], elsewhere: [] }] = await Promise.all([
    readNodes(api),
    config.odf.use === "off" ? ifPermitted("the checks of ODF", discovering, skipped) : discovering,
  ]);

  const memberships = findMembers(config.pools, nodes, {
    owner: site.owner,
    runsNodeservice: config.nodeservice !== undefined,
  });
  const pools = planPools(memberships, nodes, site);
  const nodeChanges = pools.overlay.objects;
  const nodesAfter = byName(nodeChanges.map(({ after }) => after));
  const members = memberships.map(({ pool, members: found }) => ({
    pool,
    nodes: found.flatMap(({ name }) => nodesAfter.get(name) ?? []),
  }));

  const wanted = wantedBy(config.odf, config.pools);
  const odf = planOdf(config.odf, wanted, discovery, site);
  const landings = (odf.forecast ? nodeChanges : [])
    .map((change) => ({ name: nameOf(change.before), taints: newTaintsOf(change) }))
    .filter(({ taints }) => taints.length > 0);
  const odfWait = waitWork(
    wanted,
    config.odf.timeout,
    odf.overlay.objects.some(({ writes }) => writes.add),
    landings,
  );

  const read: Reader = (check, reading) => (isPreview ? ifPermitted(check, reading, skipped) : reading);
  const thresholds = members.map(({ pool: { name, eviction }, nodes }) => ({ name, eviction, nodes }));
  const [impact, competitors, nodeservice, eviction] = await Promise.all([
    checkImpact(api, nodeChanges, odf.forecast, read),
    findCompetingControllers(api, [...odf.overlay.objects, ...nodeChanges]),
    planNodeService(config.nodeservice, {
      api,
      site,
      nodes: [...nodesAfter.values()],
      pools: config.pools,
      image: config,
    }),
    planEviction(thresholds, { api, site, nodes: [...nodesAfter.values()], image: config, read }),
  ]);
  const gaps = odf.forecast && config.odf.use !== "off" ? findGaps(members, odf.forecast) : [];

  const { changes, findings } = combine([
    odf.report,
    pools.report,
    nodeservice.report,
    eviction.report,
    { findings: [...impact, ...gaps, ...competitors, ...skipped] },
  ]);
  const overlays = [odf.overlay, pools.overlay];
  // Only the provider can tell a leftover from an entry that state knows. Either way it is one to be released.
  const releases =
    nodeservice.leaving !== undefined ||
    [...overlays, eviction].some(({ objects }) => objects.some(({ writes }) => writes.lift));
  const report = {
    changes,
    findings: [...applyConsent(findings, given), ...unneededConsent(given, findings, releases)],
  };
  return {
    report,
    members,
    pools,
    odf,
    odfWait,
    nodeservice,
    eviction,
    permissions: [...overlays.flatMap(permissionsFor), ...nodeservice.permissions, ...eviction.permissions],
  };
}
