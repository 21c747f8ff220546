import { secretsOn } from "../../../core/overlay/views.ts";
import type { Finding } from "../../../core/report/finding.ts";
import { redactor } from "../../../core/report/redact.ts";
import { worded, type WordedFinding } from "../../../core/report/text.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { MANAGED_NODES } from "../../../kube/collections.ts";
import { ownersOf } from "../release/claims.ts";
import { ledgerHoldersIn, readSnapshot, sizeOf } from "../status/snapshot.ts";
import { survey } from "../status/survey.ts";
import { Evidence } from "./evidence.ts";
import { finding, INIT_FINDINGS } from "./findings.ts";
import { readKeep } from "./keep.ts";
import { odfUsesIn } from "./odf-use.ts";
import { describePools } from "./pools.ts";
import type { Description } from "./stack-file.ts";
import { readMakers, scaledToZero, templatesOf } from "./templates.ts";
import { withoutSecrets } from "./without-secrets.ts";

export async function describeCluster(
  api: KubeApi,
  progress?: (message: string) => void,
): Promise<Pick<Description, "pools" | "findings">> {
  const snapshot = await readSnapshot(api, { needsOdf: true, nodesFrom: MANAGED_NODES });
  const templates = templatesOf(await readMakers(api, snapshot.checks));
  const keepOf = await readKeep(api, snapshot);
  progress?.(`Describing ${sizeOf(snapshot)}`);
  const status = survey(snapshot);
  const holders = ledgerHoldersIn(snapshot);
  const secrets = secretsOn(holders);
  const nodes = withoutSecrets([...snapshot.nodes, ...scaledToZero(templates, snapshot.nodes)], secrets.certain);
  const { pools, findings } = describePools({
    nodes,
    evidence: new Evidence(nodes, templates, Date.now()),
    odfUseOf: odfUsesIn(snapshot, status),
    keepOf,
  });

  const claims = ownersOf(holders).map((owner) => finding("claimsLeftOut", { owner }));
  // The file outlives the pods that are on a node today.
  const gaps = status.findings.filter(({ topic }) => topic !== "misplaced");
  const inWords = (each: Finding): WordedFinding => worded(each, INIT_FINDINGS);
  const redact = redactor(secrets);
  return {
    pools: pools.map((pool) => ({ ...pool, notes: redact(pool.notes) })),
    findings: redact([...claims.map(inWords), ...gaps, ...findings.map(inWords)]),
  };
}
