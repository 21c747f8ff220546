import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";

/** Resident memory of a process and all that it started, in bytes. */
async function familyMemory(root) {
  const { stdout } = await execa("ps", ["-A", "-o", "pid=,ppid=,rss="]);
  const processes = stdout.split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  const under = (pid) =>
    processes.reduce((sum, [child, parent, rss]) => sum + (parent === pid ? under(child) : child === pid ? rss : 0), 0);
  return under(root) * 1024;
}

/** Times a whole command, start-up included. It must end with one of the expected exit codes. */
export async function seconds(start, exitCodes = [0]) {
  const began = performance.now();
  const { exitCode, output } = await start();
  if (!exitCodes.includes(exitCode))
    throw new Error(`A timed command exited with ${exitCode}:\n${output.slice(-2000)}`);
  return (performance.now() - began) / 1000;
}

/** In a run of its own, because the sampling would slow a timed one. */
export async function peakMemory(command) {
  let [peak, isDone] = [0, false];
  void command.finally(() => (isDone = true));
  while (!isDone)
    [peak] = await Promise.all([familyMemory(command.child.pid).then((now) => Math.max(peak, now)), sleep(50)]);
  return peak;
}

const RUNS = Number(process.env.BENCH_RUNS ?? 3);
const SCALE = Number(process.env.BENCH_SCALE ?? 1);

/** `BENCH_SCALE=0.02` shrinks a case, to try it out. The targets mean nothing then. */
export const scaled = (size) => Math.ceil(size * SCALE);

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** The median of each measurement. They take turns, so that a slow spell of the machine falls on all alike. */
export async function medians(measurements, runs = RUNS) {
  const samples = Object.fromEntries(Object.keys(measurements).map((name) => [name, []]));
  for (let run = 0; run < runs; run++) {
    for (const [name, measure] of Object.entries(measurements)) samples[name].push(await measure());
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]));
}

export const time = (value) => `${value.toFixed(value < 10 ? 2 : 1)} s`;

export const amount = (size, what) => `${size.toLocaleString("en")} ${what}`;

function verdict(ratio, { atLeast, atMost }) {
  const isMet = ratio >= (atLeast ?? 0) && ratio <= (atMost ?? Infinity);
  return ` (${atLeast ? `at least ${atLeast}x` : `at most ${atMost}x`}: ${isMet ? "met" : "MISSED"})`;
}

/** One line of the result. A target is `{ atLeast }` or `{ atMost }`. */
export function report(what, figures, ratio, target) {
  const outcome = ratio === undefined ? "" : `: ${ratio.toFixed(2)}x${target ? verdict(ratio, target) : ""}`;
  console.log(`${what}\n    ${figures}${outcome}`);
}
