/** Numbers from 0 up to 1, the same for the same seed. */
export function seeded(seed) {
  return () => (seed = (Math.imul(seed, 1_103_515_245) + 12_345) >>> 0) / 2 ** 32;
}
