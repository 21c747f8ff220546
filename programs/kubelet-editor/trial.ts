import * as fs from "node:fs";
import { type Edits, RECEIPT, STATE_FOLDER } from "./edits.ts";
import { onHost, runOnHost, UNIT } from "./host.ts";

const TIMER = "berth-eviction-undo";
const SCRIPT = `${STATE_FOLDER}/undo.sh`;
const inState = (name: string): string => onHost(`${STATE_FOLDER}/${name}`);

/** Runs on the host alone. It and `keepTrial` both begin by renaming the trial's folder, so only one of them acts. */
const UNDO = `cd ${STATE_FOLDER} && mv trial undoing || exit 0
journalctl --quiet --lines=2 --output=cat _SYSTEMD_UNIT=${UNIT} >undoing/log
for entry in undoing/*/; do
  file=$(cat "$entry/path")
  [ "$(cat "$file" 2>/dev/null)" = "$(cat "$entry/new" 2>/dev/null)" ] || continue
  if [ -e "$entry/old" ]; then cp -p "$entry/old" "$file.berth" && mv -f "$file.berth" "$file"; else rm -f "$file"; fi
done
mv undoing undone
systemctl reset-failed ${UNIT}
systemctl restart ${UNIT}
`;

function remove(path: string): void {
  fs.rmSync(path, { recursive: true, force: true });
}

/** Writes a file with the owner and mode of another, if that exists. */
function writeLike(model: string, path: string, content: string | Buffer): void {
  fs.writeFileSync(path, content, { mode: 0o600, flush: true });
  const stats = fs.statSync(model, { throwIfNoEntry: false });
  if (!stats) return;
  fs.chownSync(path, stats.uid, stats.gid);
  fs.chmodSync(path, stats.mode);
}

function stopTimer(): void {
  if (fs.existsSync(onHost(`/run/systemd/transient/${TIMER}.timer`))) runOnHost("systemctl", "stop", `${TIMER}.timer`);
}

/** The kubelet ignores the staged files, because their names do not end in `.conf`. */
function stage(edits: Edits): void {
  for (const [index, [path, text]] of [...edits].entries()) {
    const [file, entry] = [onHost(path), inState(`trial/${index}`)];
    fs.mkdirSync(entry, { recursive: true, mode: 0o700 });
    fs.writeFileSync(`${entry}/path`, path, { flush: true });
    if (fs.existsSync(file)) writeLike(file, `${entry}/old`, fs.readFileSync(file));
    if (text !== undefined) for (const copy of [`${entry}/new`, `${file}.berth`]) writeLike(file, copy, text);
  }
}

/** Leaves nothing on the host but the receipt, if there is one. */
function clearUp(): void {
  if (fs.existsSync(inState("undoing"))) return;
  for (const name of ["undo.sh", "undone", "kept"]) remove(inState(name));
  if (!fs.existsSync(onHost(RECEIPT))) remove(onHost(STATE_FOLDER));
}

export function isOnTrial(): boolean {
  return fs.existsSync(inState("trial"));
}

/** Makes the edits and restarts the kubelet. The timer that undoes both is running before the first file changes. */
export function beginTrial(edits: Edits, seconds: number): void {
  try {
    for (const name of ["undoing", "undone", "kept"]) remove(inState(name));
    fs.mkdirSync(inState("trial"), { recursive: true, mode: 0o700 });
    fs.writeFileSync(onHost(SCRIPT), UNDO, { flush: true });
    stage(edits);
    stopTimer();
    const timer = [`--unit=${TIMER}`, `--on-active=${seconds}`, "--timer-property=AccuracySec=1s", "--collect"];
    runOnHost("systemd-run", ...timer, "/bin/sh", SCRIPT);
  } catch (error) {
    for (const path of edits.keys()) if (fs.existsSync(onHost(`${path}.berth`))) remove(onHost(`${path}.berth`));
    remove(inState("trial"));
    clearUp();
    throw error;
  }
  for (const [path, text] of edits) {
    if (text === undefined) remove(onHost(path));
    else fs.renameSync(onHost(`${path}.berth`), onHost(path));
  }
  runOnHost("systemctl", "restart", UNIT);
}

/** False if the timer came first. */
export function keepTrial(): boolean {
  try {
    fs.renameSync(inState("trial"), inState("kept"));
  } catch (error) {
    if (isOnTrial()) throw error;
    return false;
  }
  stopTimer();
  clearUp();
  return true;
}

/** Undoes the trial, unless the timer has. Gives the kubelet's last words. */
export function undoTrial(): string {
  if (isOnTrial()) runOnHost("/bin/sh", SCRIPT);
  stopTimer();
  const log = fs.existsSync(inState("undone/log")) ? fs.readFileSync(inState("undone/log"), "utf8") : "";
  clearUp();
  return log.trim();
}
