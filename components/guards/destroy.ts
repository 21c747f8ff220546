import type { Run } from "../../engine/lifecycle.ts";
import { consentOf } from "../../engine/site.ts";
import { NODES } from "../../kube/collections.ts";
import { UserError } from "../../kube/errors.ts";
import type { Node } from "../../kube/objects.ts";
import { ofComponent } from "../../overlay/claimant.ts";
import { withoutClaims } from "../../overlay/views.ts";
import { findRebootsOfDestroy } from "../eviction/openshift/destroy.ts";
import { findingText } from "../report-text.ts";
import { applyConsent, type Finding, ifPermitted, isRefusal } from "../report.ts";
import { discoverOdf } from "../tolerations/discover.ts";
import { forecastDestroy } from "../tolerations/plan.ts";
import { checkImpact } from "./check.ts";

/** Destroy runs no program and previews nothing. So the provider checks it, from the ledgers, before its first write. */
export async function guardDestroy({ api, site, warn }: Run): Promise<void> {
  const findings: Finding[] = [];
  const [nodes, discovery] = await Promise.all([
    api.list<Node>(NODES),
    ifPermitted("the checks of ODF", discoverOdf(api), findings),
  ]);

  const outlook = discovery && forecastDestroy(discovery, site);
  const changes = nodes.map((before) => ({ before, after: withoutClaims(before, ofComponent(site)) }));
  findings.push(...(await checkImpact(api, changes, outlook, (_, reading) => reading)));
  findings.push(...(await findRebootsOfDestroy(api, site, nodes)));

  const verdicts = applyConsent(findings, consentOf(site));
  const refusals = verdicts.filter(isRefusal);
  if (refusals.length > 0)
    throw new UserError(
      ["berth refuses this destroy, and has written nothing.", ...refusals.map(findingText)].join("\n"),
    );
  for (const finding of verdicts) warn(findingText(finding));
}
