import { promisify } from "node:util";
import { constants, gunzip, gunzipSync } from "node:zlib";
import type { Dispatcher } from "undici";

const START_BYTES = 1024;
const MOST_BYTES_AT_ONCE = 64 * 2 ** 20;

/** gzip ends with the size of what it holds. One buffer of that size spares a copy of a large list. */
function inflate(zipped: Buffer): Promise<Buffer> {
  const size = Math.min(zipped.readUInt32LE(zipped.length - 4), MOST_BYTES_AT_ONCE);
  return promisify(gunzip)(zipped, { chunkSize: size + constants.Z_MIN_CHUNK });
}

function inflateStart(zipped: Buffer): Buffer {
  return gunzipSync(zipped.subarray(0, START_BYTES), { finishFlush: constants.Z_SYNC_FLUSH });
}

/** The whole body of an answer. `onFirstBytes` gets its start while the rest is on its way. */
export async function bodyOf(
  { headers, body }: Dispatcher.ResponseData,
  onFirstBytes?: (bytes: Buffer) => void,
): Promise<Buffer> {
  const isZipped = headers["content-encoding"] === "gzip";
  const chunks: Buffer[] = [];
  for await (const chunk of body as AsyncIterable<Buffer>) {
    if (chunks.length === 0) onFirstBytes?.(isZipped ? inflateStart(chunk) : chunk);
    chunks.push(chunk);
  }
  return isZipped ? inflate(Buffer.concat(chunks)) : Buffer.concat(chunks);
}
