import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import * as log from "@pulumi/pulumi/log/index.js";
import type { Provider } from "@pulumi/pulumi/provider/index.js";
import type { Run, Work } from "../../core/steps/lifecycle.ts";
import { assertSameCluster, type StackContext } from "../../core/steps/stack-context.ts";
import { UserError } from "../../base/errors.ts";
import { printableLines } from "../../base/text.ts";
import { lifecycleOf, typeOf } from "./lifecycles.ts";
import { connect, loggedAs, messagesFor, preloadClient, startRun } from "./run.ts";
import { reveal } from "./secrets.ts";

/** A step's inputs. Its outputs are the same, plus `revision` once it has been applied in full. */
interface State extends Work<unknown, unknown> {
  site: StackContext;
  revision?: string;
}

/** Properties as they travel, with their secrets still marked. */
type Wire = Record<string, unknown>;

const DESTROY_READS_STATE =
  "A destroy goes by the settings of the last up. An edit of the stack file counts once pulumi up has run with it.";

function stateOf(wire: Wire): State {
  return reveal(wire) as State;
}

function mustApply(old: State, next: State): boolean {
  return old.revision === undefined || next.pending !== undefined || !isDeepStrictEqual(old.spec, next.spec);
}

/** The engine shows only an error's message, so a bug has to carry its stack trace there. */
function shown(error: unknown): Error {
  const isBug = error instanceof Error && !(error instanceof UserError);
  return new Error(
    printableLines(error instanceof Error ? (isBug && error.stack ? error.stack : error.message) : String(error)),
  );
}

function reporting<Args extends unknown[], Result>(
  call: (...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  return (...args) => call(...args).catch((error: unknown) => Promise.reject(shown(error)));
}

async function review(urn: string, next: State, old?: State): Promise<void> {
  if (old) assertSameCluster(old.site.cluster, next.site.cluster);
  if (old && old.site.owner !== next.site.owner) {
    throw new UserError(
      `The cluster records this stack's entries under "${old.site.owner}", but its owner is now "${next.site.owner}". ` +
        `Set berth:owner to "${old.site.owner}" to keep them.`,
    );
  }
  (await lifecycleOf(urn)).review?.(next, old, { site: next.site, ...messagesFor(urn) });
}

export function createProvider(): Provider {
  const cancellation = new AbortController();
  const guarded = new Map<string, Promise<void>>();

  async function apply(urn: string, id: string, inputs: Wire): Promise<Wire> {
    try {
      const state = stateOf(inputs);
      const lifecycle = await lifecycleOf(urn);
      if (lifecycle.apply) await lifecycle.apply(state, await startRun(urn, state.site, cancellation.signal));
      return { ...inputs, revision: randomUUID() };
    } catch (error) {
      // With an id, the engine stores the half-done step, so that a destroy undoes it and the next up finishes it.
      // It stores the reasons too, in the clear, so the message goes by the log.
      await log.error(shown(error).message, loggedAs(urn));
      throw Object.assign(shown(error), { id, properties: inputs, reasons: ["this step did not finish"] });
    }
  }

  /** The Gate goes first in a destroy. Other steps stand in for it where a failed run has left none in state. */
  function guardOnce(run: Run): Promise<void> {
    const { scope } = run.site;
    const verdict =
      guarded.get(scope) ?? import("../../planner/destroy.ts").then(({ guardDestroy }) => guardDestroy(run));
    guarded.set(scope, verdict);
    return verdict;
  }

  return {
    version: "",

    // The only function is `start`. The program is still planning, so there is time to load what will be needed.
    invoke(_token: string, { willApply }: Wire) {
      void import("../../core/overlay/lifecycle.ts").then(() => willApply && preloadClient());
      return Promise.resolve({ outputs: {} });
    },

    // `diff` sees more of the last run than `check` does, but is not called for a new resource.
    check: reporting(async (urn: string, olds: Wire, news: Wire) => {
      if (olds["site"] === undefined) await review(urn, stateOf(news));
      return { inputs: news };
    }),

    diff: reporting(async (_id: string, urn: string, olds: Wire, news: Wire) => {
      const [old, next] = [stateOf(olds), stateOf(news)];
      await review(urn, next, old);
      return { changes: mustApply(old, next) || !isDeepStrictEqual(old.site, next.site) };
    }),

    // The program finds drift by itself. A refresh must only not take another cluster's objects for the stack's.
    read: reporting(async (id: string, _urn: string, props: Wire = {}) => {
      const { site } = stateOf(props);
      // The stored credentials may be out of date, and that must not block the `up` that brings new ones.
      const found = await connect(site).then((api) => api.identity().catch(() => undefined));
      if (found) assertSameCluster(site.cluster, found);
      return { id, props };
    }),

    async create(urn: string, inputs: Wire) {
      const { uid } = stateOf(inputs).site.cluster;
      return { id: uid, outs: await apply(urn, uid, inputs) };
    },

    async update(id: string, urn: string, olds: Wire, news: Wire) {
      const old = stateOf(olds);
      return { outs: mustApply(old, stateOf(news)) ? await apply(urn, id, news) : { ...news, revision: old.revision } };
    },

    delete: reporting(async (_id: string, urn: string, outputs: Wire) => {
      const state = stateOf(outputs);
      try {
        const run = await startRun(urn, state.site, cancellation.signal);
        if (["Gate", "Overlay", "Eviction"].includes(typeOf(urn))) await guardOnce(run);
        await (await lifecycleOf(urn)).remove?.(state, run);
      } catch (error) {
        const pointsToConfig = error instanceof UserError && /berth:allow|kubeconfig|credentials/.test(error.message);
        throw pointsToConfig ? new UserError(`${error.message}\n${DESTROY_READS_STATE}`) : error;
      }
    }),

    cancel() {
      cancellation.abort();
      return Promise.resolve();
    },
  };
}
