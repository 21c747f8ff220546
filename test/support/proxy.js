import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createSecureServer } from "node:http2";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { Pool } from "undici";

const HOP_HEADERS = /^(:|host$|connection$|keep-alive$|transfer-encoding$|upgrade$)/;
const endToEnd = (headers) => Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.test(name)));

/**
 * A TLS proxy (HTTP/1.1 and 2) on loopback in front of the cluster's API server. It ends with the test's cluster.
 *
 * `intercept({ method, path, headers, body })` sees each request first, can take its time, and can be replaced
 * later as `proxy.intercept`. What it gives decides what happens:
 * - nothing: the request goes through.
 * - `{ status, headers, body }`: that is the answer. The body is a Kubernetes Status unless given.
 * - `"drop"`: the connection breaks before the API server sees the request.
 * - `"drop-answer"`: the API server acts on it, and then the connection breaks.
 */
export async function startProxy(cluster, intercept = () => undefined) {
  const { certificateFile, keyFile } = cluster.plane;
  const cert = readFileSync(certificateFile);
  const upstream = new Pool(cluster.server, { connect: { ca: cert }, allowH2: false, bodyTimeout: 0 });
  const sockets = new Map();

  async function serve(incoming, response) {
    const { method, url: path } = incoming;
    const socket = sockets.get(incoming.socket.remotePort);
    const headers = endToEnd(incoming.headers);
    const body = await buffer(incoming);
    const request = { method, path, headers, body: body.toString() };
    proxy.requests.push(request);

    const verdict = await proxy.intercept(request);
    if (verdict === "drop") return socket.destroy();
    if (verdict?.status) return answer(response, verdict);
    const real = await upstream.request({ method, path, headers, body });
    if (verdict === "drop-answer") return real.body.dump().then(() => socket.destroy());
    response.writeHead(real.statusCode, endToEnd(real.headers));
    await pipeline(real.body, response);
  }

  const server = createSecureServer({ cert, key: readFileSync(keyFile), allowHTTP1: true }, (incoming, response) => {
    serve(incoming, response).catch((error) => response.destroy(error));
  });
  server.on("connection", (socket) => sockets.set(socket.remotePort, socket));
  await once(server.listen(0, "127.0.0.1"), "listening");

  const url = `https://127.0.0.1:${server.address().port}`;
  const proxy = {
    server: url,
    kubeconfig: await cluster.kubeconfigFor({ server: url }),
    requests: [],
    intercept,
    async stop() {
      server.close();
      for (const socket of sockets.values()) socket.destroy();
      await upstream.destroy();
    },
  };
  cluster.ended.addEventListener("abort", proxy.stop);
  return proxy;
}

function answer(response, { status, headers, body }) {
  const failure = { apiVersion: "v1", kind: "Status", status: "Failure", code: status, message: "the proxy says no" };
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body ?? failure));
}
