import { UserError } from "../../base/errors.ts";
import { printableLines } from "../../base/text.ts";
import type { Report } from "../../core/report/change.ts";
import type { Finding, Level } from "../../core/report/finding.ts";
import { groupChanges } from "../../core/report/groups.ts";
import { type Redact, redactor, type Secrets } from "../../core/report/redact.ts";
import { findingText, groupText } from "../../core/report/text.ts";
import { Refusal } from "../../core/steps/enforce.ts";
import { withProgress } from "../../core/steps/progress.ts";
import { inWords } from "../../planner/findings.ts";
import { logAs } from "./sdk.ts";

/** All that the provider says about one resource. This is where plans become text, and secrets are hidden. */
export class Messages {
  readonly #urn: string;
  readonly #redact: Redact;
  readonly #warned: Set<string>;

  /** `warned` has the warnings that this run has given, so that none comes twice. */
  constructor(urn: string, secrets: Secrets, warned: Set<string>) {
    this.#urn = urn;
    this.#redact = redactor(secrets);
    this.#warned = warned;
  }

  /** All of a plan but its refusals, which come as an error. */
  async plan({ changes, findings }: Report): Promise<void> {
    const at = (level: Level): Finding[] => findings.filter((finding) => finding.level === level);
    const groups = changes.length > 0 ? this.#redact(groupChanges(changes)).map(groupText) : ["Nothing to change."];
    const notes = at("note").map((note) => this.#textOf(note));
    await Promise.all([logAs(this.#urn, "info", [...groups, ...notes].join("\n")), this.warn(at("warning"))]);
  }

  async warn(findings: readonly Finding[]): Promise<void> {
    const texts = findings.map((finding) => this.#textOf(finding)).filter((text) => !this.#warned.has(text));
    for (const text of texts) this.#warned.add(text);
    await Promise.all(texts.map((text) => logAs(this.#urn, "warn", text)));
  }

  note(message: string): Promise<void> {
    return logAs(this.#urn, "info", message);
  }

  progress(message: string): Promise<void> {
    return logAs(this.#urn, "status", printableLines(this.#redact(message)));
  }

  /** On a large cluster, a plan takes many seconds to read. */
  whilePlanning<T>(planning: Promise<T>): Promise<T> {
    return withProgress("Reading the cluster and checking the change", planning, (line) => this.progress(line));
  }

  /** The engine shows only an error's message, so a bug has to carry its stack trace there. */
  errorText(error: unknown): string {
    const isBug = error instanceof Error && !(error instanceof UserError);
    const message = error instanceof Error ? (isBug && error.stack ? error.stack : error.message) : String(error);
    const findings = error instanceof Refusal ? error.findings.map((finding) => this.#textOf(finding)) : [];
    return [printableLines(this.#redact(message)), ...findings].join("\n");
  }

  #textOf(finding: Finding): string {
    return findingText(this.#redact(inWords(finding)));
  }
}
