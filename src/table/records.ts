import type { Records } from "./batch.ts";

/** Records from separate buffers. A single one is not copied. */
export function recordsOf(pieces: Buffer[], positions: number[]): Records {
  let length = 0;
  const ends = Uint32Array.from(pieces, (piece) => (length += piece.length));
  return {
    bytes: pieces.length === 1 ? pieces[0] : Buffer.concat(pieces),
    starts: ends.map((end, index) => end - pieces[index].length),
    ends,
    positions: Float64Array.from(positions),
    damaged: new Map(),
  };
}
