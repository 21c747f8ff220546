const NAMES_SHOWN = 20;

/** `a, b, c`, cut off with a count where there are too many to read. */
export function listNames(names: readonly string[], most = NAMES_SHOWN, separator = ", "): string {
  const shown = names.slice(0, most).join(separator);
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

/** `1 node`, `2 nodes`, `2 PriorityClasses`, `2 ClusterPolicies`. */
export function count(amount: number, noun: string): string {
  return `${amount} ${amount === 1 ? noun : `${noun.replace(/s$/, "se").replace(/(?<![aeiou])y$/, "ie")}s`}`;
}

/** Spells out control and direction characters, and Pulumi's `<{%colour%}>` marks, so that a terminal only shows them. */
export function printable(line: string): string {
  return line.replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]|<(?=\{%)/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function printableLines(text: string): string {
  return text.split("\n").map(printable).join("\n");
}
