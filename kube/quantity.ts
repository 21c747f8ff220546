const BINARY = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const QUANTITY = /^([+-]?(?:\d+\.?\d*|\.\d+))(?:([eE][+-]?\d+)|([KMGTPE]i|[numkMGTPE]?))$/;

/** The amount that a Kubernetes quantity such as `500Mi` or `250m` stands for; undefined if it is not one. */
export function parseQuantity(text: string): number | undefined {
  const [, digits, exponent, suffix = ""] = QUANTITY.exec(text) ?? [];
  if (digits === undefined) return undefined;
  if (BINARY.includes(suffix)) return Number(digits) * 1024 ** (BINARY.indexOf(suffix) + 1);
  return Number(digits + (exponent ?? `e${(DECIMAL.indexOf(suffix) - DECIMAL.indexOf("")) * 3}`));
}
