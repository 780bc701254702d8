// Exact 64-bit arithmetic with no bigint: 32-bit operations give the low word exactly, and a double is near enough to
// the whole value to settle the rest.

/** The high word of the integer whose low word is `low` and which is close to `near`. It may exceed 32 bits. */
export const highWord = (low: number, near: number): number => Math.floor((near - (low >>> 0)) / 2 ** 32 + 0.5);

/** The double nearest to a row's value. */
export function nearest(words: Int32Array, row: number, unsigned = false): number {
  const high = words[2 * row + 1];
  return (unsigned ? high >>> 0 : high) * 2 ** 32 + (words[2 * row] >>> 0);
}

/** What is left over, from 0 up, when an integer is divided by at most a billion. */
export function remainder(low: number, near: number, divisor: number): number {
  const rest = (low - Math.imul(Math.floor(near / divisor), divisor)) | 0;
  return rest >= 0 && rest < divisor ? rest : ((rest % divisor) + divisor) % divisor;
}

/** The whole number that goes with `remainder`. It is exact below 2^50. */
export const quotient = (near: number, rest: number, divisor: number): number => Math.round((near - rest) / divisor);

export function setMicros(words: Int32Array, row: number, seconds: number, micros: number): void {
  const low = (Math.imul(seconds, 1e6) + micros) | 0;
  words[2 * row] = low;
  words[2 * row + 1] = highWord(low, seconds * 1e6 + micros);
}
