// The least that does the job safely: one list, then one guarded patch for each node, 16 at once on one connection.
import { readFileSync } from "node:fs";
import { connect } from "node:http2";
import { buffer } from "node:stream/consumers";

// A label or annotation of `null` is removed, and so is a taint whose value is `null`.
const { labels, annotations, taint, server, token, certificateFile } = JSON.parse(process.env.JOB);
const session = connect(server, { ca: readFileSync(certificateFile) });

function send(headers, body) {
  const stream = session.request({ authorization: `Bearer ${token}`, ...headers }, { endStream: !body });
  stream.on("response", ({ ":status": status }) => status === 200 || stream.destroy(new Error(`answer ${status}`)));
  return buffer(body ? stream.end(JSON.stringify(body)) : stream);
}

const nodes = JSON.parse(await send({ ":path": "/api/v1/nodes" })).items.values();
const patching = {
  ":method": "PATCH",
  "content-type": "application/merge-patch+json",
  accept: "application/vnd.kubernetes.protobuf",
};

async function work() {
  for (const {
    metadata: { name, resourceVersion },
    spec,
  } of nodes) {
    const others = (spec.taints ?? []).filter(({ key }) => key !== taint.key);
    const patch = {
      metadata: { resourceVersion, labels, annotations },
      spec: { taints: taint.value === null ? others : [...others, taint] },
    };
    await send({ ...patching, ":path": `/api/v1/nodes/${name}` }, patch);
  }
}
await Promise.all(Array.from({ length: 16 }, work));
session.close();
