import { createReadStream, statSync } from "node:fs";
import { text } from "node:stream/consumers";

/** Users of this group (the control plane, the stand-ins and a test's own calls) are left out of the log. */
export const UNAUDITED_GROUP = "sandbox";

const READS = ["get", "list", "watch"];

export const auditPolicy = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived", "ResponseStarted"],
  rules: [
    { level: "None", userGroups: [UNAUDITED_GROUP] },
    { level: "None", users: ["system:apiserver"] },
    { level: "Request" },
  ],
};

export interface AuditedRequest {
  user: string;
  verb: string;
  path: string;
  resource?: string;
  name?: string;
  status?: number;
  body?: unknown;
}

interface AuditEvent {
  user: { username: string };
  verb: string;
  requestURI: string;
  objectRef?: { resource?: string; name?: string };
  responseStatus?: { code: number };
  requestObject?: unknown;
}

/** Dry runs and access reviews are sent like writes, and store nothing. */
export function isWrite({ verb, path, resource }: AuditedRequest): boolean {
  return !READS.includes(verb) && !/[?&]dryRun=/.test(path) && !resource?.endsWith("reviews");
}

/** The requests that the API server logged while the action ran. */
export async function auditedDuring(log: string, action: () => unknown): Promise<AuditedRequest[]> {
  const start = statSync(log).size;
  await action();
  const wholeLines = (await text(createReadStream(log, { start }))).split("\n").slice(0, -1);
  return wholeLines.map((line) => {
    const event = JSON.parse(line) as AuditEvent;
    return {
      user: event.user.username,
      verb: event.verb,
      path: event.requestURI,
      resource: event.objectRef?.resource,
      name: event.objectRef?.name,
      status: event.responseStatus?.code,
      body: event.requestObject,
    };
  });
}
