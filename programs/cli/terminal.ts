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

export function progress(message: string): void {
  tell(`${message} ...`, "dim");
}

/** The end of the input counts as no. */
export async function confirm(question: string): Promise<boolean> {
  process.stderr.write(`${printableLines(question)} [y/N] `);
  const input = createInterface({ input: process.stdin });
  const answer = await input[Symbol.asyncIterator]().next();
  input.close();
  if (answer.done || !process.stdin.isTTY) tell("");
  return !answer.done && /^y(es)?$/i.test(answer.value.trim());
}
