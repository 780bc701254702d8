/** Beyond any float64, and small enough that a short text cannot swell into a huge one. */
const MAX_EXPONENT = 1000;
const NUMBER = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;

/** Any spelling of a number as plain digits with an optional `-` and `.`, or undefined if it is no number. */
export function plainDecimal(text: string): string | undefined {
  const match = NUMBER.exec(text);
  if (!match) return undefined;
  const [, sign, whole, fraction = "", exponent = "0"] = match;
  if (Math.abs(Number(exponent)) > MAX_EXPONENT) return undefined;
  const point = whole.length + Number(exponent);
  const digits = "0".repeat(Math.max(0, -point)) + (whole + fraction).padEnd(point, "0");
  const before = digits.slice(0, Math.max(0, point)).replace(/^0+/, "") || "0";
  const after = digits.slice(Math.max(0, point));
  return (sign === "-" && /[1-9]/.test(digits) ? "-" : "") + before + (after && `.${after}`);
}
