import { printable } from "../../../base/text.ts";

/** Markup that is safe to put in a page. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

type Content = Markup | string | number | false | undefined | readonly Content[];

function sourceOf(content: Content): string {
  if (content === undefined || content === false) return "";
  if (content instanceof Markup) return content.source;
  if (typeof content === "object") return content.map(sourceOf).join("");
  return printable(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template in which every value stays text, in an element or in a quoted attribute. It drops the indentation. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.map((part, index) => part.replace(/\s*\n\s*/g, " ") + sourceOf(values[index])).join(""));
}

const MOST_FOLDED = 100;

export const chips = (texts: readonly string[]): Markup[] => texts.map((text) => html`<code>${text}</code>`);

/** A list that opens on a click. */
export function folded(summary: string, texts: readonly string[]): Markup {
  const cut = texts.length > MOST_FOLDED && html`<small>The JSON has the other ${texts.length - MOST_FOLDED}.</small>`;
  return html`<details>
    <summary>${summary}</summary>
    ${chips(texts.slice(0, MOST_FOLDED))}${cut}
  </details>`;
}
