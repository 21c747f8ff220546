import type { Run } from "../../engine/lifecycle.ts";
import { consentOf } from "../../engine/site.ts";
import { NODES } from "../../kube/collections.ts";
import { UserError } from "../../kube/errors.ts";
import type { Node } from "../../kube/objects.ts";
import { findRebootsOfDestroy } from "../eviction/openshift/destroy.ts";
import { planPools } from "../node-pools/plan.ts";
import { findingText } from "../report-text.ts";
import { applyConsent, type Finding, ifPermitted, isRefusal } from "../report.ts";
import { discoverOdf } from "../tolerations/discover.ts";
import { planOdf } from "../tolerations/plan.ts";
import { NONE_WANTED } from "../tolerations/wanted.ts";
import { checkImpact } from "./check.ts";

/** Destroy runs no program and previews nothing. So the provider checks it, from the ledgers, before its first write. */
export async function guardDestroy({ api, site, warn }: Run): Promise<void> {
  const findings: Finding[] = [];
  const [nodes, discovery] = await Promise.all([
    api.list<Node>(NODES),
    ifPermitted("the checks of ODF", discoverOdf(api), findings),
  ]);

  // A destroy does to nodes and to ODF what an `up` with an empty config would. No state of ODF must keep it from that.
  const pools = planPools([], nodes, site);
  const odf = discovery && planOdf({ use: "off" }, NONE_WANTED, discovery, site);
  findings.push(...pools.report.findings, ...(odf?.report.findings ?? []).filter(({ topic }) => topic !== "odf"));
  findings.push(...(await checkImpact(api, pools.overlay.objects, odf?.forecast, (_, reading) => reading)));
  findings.push(...(await findRebootsOfDestroy(api, site, nodes)));

  const verdicts = applyConsent(findings, consentOf(site));
  const refusals = verdicts.filter(isRefusal);
  if (refusals.length > 0)
    throw new UserError(
      ["berth refuses this destroy, and has written nothing.", ...refusals.map(findingText)].join("\n"),
    );
  for (const finding of verdicts) warn(findingText(finding));
}
