import type { Run } from "../core/steps/lifecycle.ts";
import { NODES } from "../kube/collections.ts";
import type { Node } from "../kube/objects.ts";
import { findRebootsOfDestroy } from "../features/thresholds/openshift/destroy.ts";
import { planPools } from "../features/pools/plan.ts";
import { type Finding, ifPermitted } from "../core/report/report.ts";
import { discoverOdf } from "../features/addons/odf/discover.ts";
import { planOdf } from "../features/addons/odf/plan.ts";
import { NONE_WANTED } from "../features/addons/odf/wanted.ts";
import { checkImpact } from "../core/guards/check.ts";
import { enforce } from "../core/guards/verdict.ts";

/** Destroy runs no program and previews nothing. So the provider checks it, from the ledgers, before its first write. */
export async function guardDestroy(run: Run): Promise<void> {
  const { api, site } = run;
  const findings: Finding[] = [];
  const [nodes, discovery] = await Promise.all([
    api.list<Node>(NODES),
    ifPermitted("the checks of ODF", discoverOdf(api), findings),
  ]);

  // A destroy does to nodes and to ODF what an `up` with an empty config would. No state of ODF must keep it from that.
  const pools = planPools([], nodes, site);
  const odf = discovery && planOdf({ use: "optional" }, NONE_WANTED, discovery, site);
  findings.push(...pools.report.findings, ...(odf?.report.findings ?? []).filter(({ topic }) => topic !== "odf"));
  findings.push(...(await checkImpact(api, pools.overlay.objects, odf?.forecast, (_, reading) => reading)));
  findings.push(...(await findRebootsOfDestroy(api, site, nodes)));
  enforce(findings, "berth refuses this destroy, and has written nothing.", run);
}
