const [QUOTE, MINUS, ZERO, NINE, BACKSLASH, LETTER_U, OPEN, CLOSE] = Buffer.from('"-09\\u{}');

/** BigQuery's 500, less the object that wraps a value while it is staged. */
const DEEPEST = 499;
/** A float holds any number of this many characters that has no exponent. */
const SURELY_EXACT = 15;
const SURROGATE_PAIR = /^\\ud[89ab]..\\ud[c-f]/i;
const ENDS_NUMBER = Uint8Array.from({ length: 256 }, (_, byte) => Number(!/[\d.eE+-]/.test(String.fromCharCode(byte))));

/** Why BigQuery's JSON type would refuse or change a valid JSON text, if it would. `view` is over `bytes`. */
export function jsonProblem(bytes: Buffer, view: DataView, at: number, end: number): string | undefined {
  for (let depth = 0; at < end;) {
    const byte = bytes[at++];
    if (byte === QUOTE) {
      at = endOfString(bytes, view, at, end);
      if (at < 0) return "holds half of a surrogate pair";
    } else if ((byte | 0x20) === OPEN) {
      // Square brackets differ from curly ones in one bit.
      if (++depth > DEEPEST) return `is nested more than ${DEEPEST} deep`;
    } else if ((byte | 0x20) === CLOSE) {
      depth--;
    } else if (byte === MINUS || (byte >= ZERO && byte <= NINE)) {
      const start = at - 1;
      let highest = 0;
      for (; at < end && !ENDS_NUMBER[bytes[at]]; at++) highest = Math.max(highest, bytes[at]);
      if (at - start <= SURELY_EXACT && highest <= NINE) continue;
      const number = bytes.toString("latin1", start, at);
      if (!isKept(number)) return `holds the number ${number.slice(0, 60)}, which it would round`;
    }
  }
  return undefined;
}

/** Just past the closing quote, or -1 at a lone surrogate. */
function endOfString(bytes: Buffer, view: DataView, at: number, end: number): number {
  while (at < end) {
    for (; at + 4 <= end; at += 4) {
      const word = view.getInt32(at, true);
      const [quotes, backslashes] = [word ^ 0x22222222, word ^ 0x5c5c5c5c];
      const marks = (((quotes - 0x01010101) & ~quotes) | ((backslashes - 0x01010101) & ~backslashes)) & 0x80808080;
      if (marks === 0) continue;
      at += (31 - Math.clz32(marks & -marks)) >> 3;
      break;
    }
    const byte = bytes[at++];
    if (byte === QUOTE) break;
    if (byte !== BACKSLASH) continue;
    const isSurrogate = bytes[at] === LETTER_U && (bytes[at + 1] | 0x20) === 0x64 && bytes[at + 2] >= 0x38;
    if (isSurrogate && !SURROGATE_PAIR.test(bytes.toString("latin1", at - 1, Math.min(at + 11, end)))) return -1;
    at += isSurrogate ? 11 : 1;
  }
  return at;
}

const significantDigits = (number: string): string => number.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");

/** BigQuery keeps an integer of 64 bits, signed or not, and makes a float of any other number. */
function isKept(number: string): boolean {
  if (/^-?\d{1,20}$/.test(number) && BigInt(number) >= -(2n ** 63n) && BigInt(number) < 2n ** 64n) return true;
  const [digits, float] = [significantDigits(number), Number(number)];
  if (digits === significantDigits(String(float))) return true;
  // Some programs print a float with 17 digits where fewer would do.
  return digits.length <= 17 && digits === significantDigits(float.toPrecision(17));
}
