// The program that berth's pod runs on a host. It carries out one order and ends.
import { writeFileSync } from "node:fs";
import { messageOf } from "../../base/errors.ts";
import { unmet } from "../../features/thresholds/contract/signals.ts";
import {
  type Answer,
  ANSWER_FILE,
  type Attempt,
  type Order,
  ORDER_VARIABLE,
  UnsupportedHost,
} from "../../features/thresholds/contract/protocol.ts";
import { editsFor, RECEIPT, restoredBy } from "./edits.ts";
import { hostFiles, modifiedAt, runningKubelet } from "./host.ts";
import { placeFor } from "./layout.ts";
import { refusePendingChanges } from "./pending.ts";
import { beginTrial, clearUp, isOnTrial, keepTrial, undoTrial } from "./trial.ts";

/** A termination message is cut off at 4,096 bytes. */
const LOG_LENGTH = 1000;

function undo(): Answer {
  return { outcome: "undone", log: undoTrial().slice(-LOG_LENGTH) };
}

function attempt(order: Attempt): Answer {
  // What an interrupted run left on trial was never confirmed, and `inEffect` may be its doing.
  if (isOnTrial()) return undo();
  clearUp();
  const isRemoval = Object.keys(order.wanted).length === 0;
  if (isRemoval && hostFiles.read(RECEIPT) === undefined) return { outcome: "unchanged" };

  const kubelet = runningKubelet();
  const { argv } = kubelet;
  const edits = editsFor(order, isRemoval ? undefined : placeFor(argv, order, hostFiles), hostFiles);
  if (edits.size === 0 && unmet(order.wanted, order.inEffect).length === 0) return { outcome: "unchanged" };
  const restored = restoredBy(edits, order.wanted, argv, hostFiles);
  if (unmet(restored, order.checked).length > 0) return { outcome: "unchecked", restored };
  refusePendingChanges(kubelet, hostFiles, modifiedAt);
  beginTrial(edits, order.trialSeconds);
  return { outcome: "on trial" };
}

function carryOut(order: Order): Answer {
  if (order.verb === "try") return attempt(order);
  return order.verb === "keep" && keepTrial() ? { outcome: "kept" } : undo();
}

function answer(message: Answer): void {
  writeFileSync(ANSWER_FILE, JSON.stringify(message));
}

try {
  answer(carryOut(JSON.parse(process.env[ORDER_VARIABLE] ?? "") as Order));
} catch (error) {
  if (error instanceof UnsupportedHost) answer({ outcome: "refused", reason: error.message });
  else {
    console.error(messageOf(error));
    process.exitCode = 1;
  }
}
