import { type Consent, consentOf, type Site } from "../engine/site.ts";
import type { KubeApi } from "../kube/api.ts";
import { byName, type KubeObject, nameOf, type Node } from "../kube/objects.ts";
import type { OverlayPlan } from "../overlay/plan.ts";
import { readNodes, type Right } from "./cluster.ts";
import type { Config } from "./config.ts";
import { type EvictionPlan, planEviction } from "./eviction/plan.ts";
import { checkImpact } from "./guards/check.ts";
import { landingTaints } from "./guards/node-changes.ts";
import { findReverters } from "./guards/reverters.ts";
import type { Reader } from "./guards/scene.ts";
import { findMembers } from "./node-pools/members.ts";
import { planPools, type PoolsPlan } from "./node-pools/plan.ts";
import type { Pool } from "./node-pools/schema.ts";
import { type NodeServicePlan, planNodeService } from "./nodeservice/plan.ts";
import { applyConsent, combine, type Finding, ifPermitted, type Report } from "./report.ts";
import { findGaps } from "./tolerations/coverage.ts";
import { discoverOdf } from "./tolerations/discover.ts";
import { type OdfPlan, planOdf } from "./tolerations/plan.ts";
import { waitWork, type WaitWork } from "./tolerations/wait.ts";
import { wantedBy } from "./tolerations/wanted.ts";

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
  rights: Right[];
}

export interface Planning {
  api: KubeApi;
  site: Site;
  /** A preview may skip a safety check that its identity cannot make. A run that writes may not. */
  isPreview: boolean;
}

function rightsFor(overlay: OverlayPlan<KubeObject>): Right[] {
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
    .map((change) => ({ name: nameOf(change.before), taints: landingTaints(change) }))
    .filter(({ taints }) => taints.length > 0);
  const odfWait = waitWork(
    wanted,
    config.odf.timeout,
    odf.overlay.objects.some(({ writes }) => writes.add),
    landings,
  );

  const read: Reader = (check, reading) => (isPreview ? ifPermitted(check, reading, skipped) : reading);
  const thresholds = members.map(({ pool: { name, eviction }, nodes }) => ({ name, eviction, nodes }));
  const [impact, reverters, nodeservice, eviction] = await Promise.all([
    checkImpact(api, nodeChanges, odf.forecast, read),
    findReverters(api, [...odf.overlay.objects, ...nodeChanges]),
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
    { findings: [...impact, ...gaps, ...reverters, ...skipped] },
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
    rights: [...overlays.flatMap(rightsFor), ...nodeservice.rights, ...eviction.rights],
  };
}
