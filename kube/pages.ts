import { setImmediate } from "node:timers/promises";
import { nextTokenIn, pageIn, PROTOBUF_OR_JSON, readsProtobuf } from "./answers.ts";
import { type Collection, pathOf } from "./collections.ts";
import type { KubeObject } from "./objects.ts";
import type { Answer, Transport } from "./transport.ts";

const PAGE_SIZE = 1000;

export interface Selectors {
  labelSelector?: string;
  fieldSelector?: string;
}

interface AskedPage {
  answer: Promise<Answer>;
  /** The token of the page after it, if its first bytes tell. */
  earlyToken: Promise<string | undefined>;
}

/** Left to the collector, pages pile up, and every few of them make it go through all objects that are decoded. */
function free({ buffer }: Buffer): void {
  const isShared = buffer.byteLength <= Buffer.poolSize;
  if (!isShared) (buffer as ArrayBuffer).transfer(0);
}

/**
 * The objects of a list, page by page. A page in protobuf starts with the token of the next, which is then asked for
 * at once. So the server works on two pages at a time, and goes on while one is decoded here.
 */
export async function* pagesOf(
  transport: Transport,
  collection: Collection,
  selectors: Selectors,
): AsyncGenerator<KubeObject[]> {
  function ask(token?: string): AskedPage {
    const { promise: earlyToken, resolve } = Promise.withResolvers<string | undefined>();
    const answer = transport.send({
      path: pathOf(collection),
      query: { ...selectors, limit: PAGE_SIZE, continue: token },
      accept: readsProtobuf(collection.kind) ? PROTOBUF_OR_JSON : undefined,
      mayBeLarge: true,
      onFirstBytes: (bytes) => resolve(nextTokenIn(bytes)),
    });
    const giveUp = (): void => resolve(undefined);
    answer.then(giveUp, giveUp);
    return { answer, earlyToken };
  }

  for (let current: AskedPage | undefined = ask(); current;) {
    const earlyToken: string | undefined = await current.earlyToken;
    const ahead: AskedPage | undefined = earlyToken ? ask(earlyToken) : undefined;
    const { bytes }: Answer = await current.answer;
    const page = pageIn(collection.kind, bytes);
    // A page that broke off and was sent again may belong to a newer version of the list, and have another token.
    current = page.next ? (page.next === earlyToken ? ahead : ask(page.next)) : undefined;
    await setImmediate(); // lets that request go out
    yield page.items();
    free(bytes);
  }
}
