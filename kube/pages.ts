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

/** Frees a page's memory at once. Otherwise pages pile up, and every few of them cause a full garbage collection. */
function free({ buffer, length }: Buffer): void {
  const mayBePooled = length <= Buffer.poolSize;
  if (!mayBePooled) (buffer as ArrayBuffer).transfer(0);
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
