import { createInterface } from "node:readline";
import { styleText } from "node:util";
import { printableLines } from "../../base/text.ts";

// Results go to stdout and all else to stderr. Node colours a stream only if it is a terminal and NO_COLOR is unset.

export type Tone = "red" | "yellow" | "green" | "bold" | "dim";

/** Makes text safe for a terminal, and colours it for stdout. */
export function paint(text: string, tone?: Tone): string {
  return tone ? styleText(tone, printableLines(text)) : printableLines(text);
}

export function print(result: string): void {
  endProgress();
  process.stdout.write(`${result}\n`);
}

/** JSON escapes ASCII's control characters, but not the others that a terminal obeys. */
export function printJson(result: unknown): void {
  print(printableLines(JSON.stringify(result, undefined, 2)));
}

export function tell(message: string, tone?: Tone): void {
  const text = printableLines(message);
  process.stderr.write(`${tone ? styleText(tone, text, { stream: process.stderr }) : text}\n`);
}

const FIRST_REMINDER_S = 2;
const LONGEST_SILENCE_S = 15;
let reminder: NodeJS.Timeout | undefined;

/**
 * Names what berth is busy with, on a terminal and only if that takes long: until the next step, result or question.
 * Each reminder is a line of its own, because rewriting one could erase the prompt of a credential plugin.
 */
export function progressIfSlow(message: string): void {
  endProgress();
  const started = Date.now();
  function remindIn(seconds: number): void {
    reminder = setTimeout(() => {
      tell(`${message} (${Math.round((Date.now() - started) / 1000)} s) ...`, "dim");
      remindIn(Math.min(2 * seconds, LONGEST_SILENCE_S));
    }, seconds * 1000).unref();
  }
  if (process.stderr.isTTY) remindIn(FIRST_REMINDER_S);
}

/** Names the step that starts now, in a log too. */
export function progress(message: string): void {
  tell(`${message} ...`, "dim");
  progressIfSlow(message);
}

export function endProgress(): void {
  clearTimeout(reminder);
}

/** The end of the input counts as no. */
export async function confirm(question: string): Promise<boolean> {
  endProgress();
  process.stderr.write(`${printableLines(question)} [y/N] `);
  const input = createInterface({ input: process.stdin });
  const answer = await input[Symbol.asyncIterator]().next();
  input.close();
  if (answer.done || !process.stdin.isTTY) tell("");
  return !answer.done && /^y(es)?$/i.test(answer.value.trim());
}
