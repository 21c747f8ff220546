import type { Finding } from "../report/finding.ts";
import { about, type GuardCode } from "./findings.ts";
import { forecastFor } from "./forecast.ts";
import type { ImpactInput } from "./impact-input.ts";
import { changedKeysOf } from "./node-changes.ts";
import { byValues, byWorkload, nodeOfPod } from "./subjects.ts";

/** The add-ons' pods that hold data, and whose node gets another place in the add-on's own topology. */
export function findMovedFailureDomains({ narrowed, state, forecasts }: ImpactInput): Finding<GuardCode>[] {
  const moved = state.pods.flatMap((pod) => {
    const forecast = forecastFor(pod, forecasts);
    const change = forecast?.holdsData(pod) && narrowed.get(pod.spec.nodeName ?? "");
    if (!forecast || !change) return [];
    const keys = changedKeysOf(change).filter((key) => forecast.isFailureDomain(key));
    return keys.map((key) => [{ addOn: forecast.title, key }, [pod]] as const);
  });
  return byValues(moved).flatMap(([values, pods]) =>
    about(byWorkload(pods, nodeOfPod), "failureDomainChanges", values),
  );
}
