/** Smaller buffers may be parts of Node's shared pool, and are not worth the trouble. */
const LARGE_BYTES = 128 * 1024;

export const isLarge = (buffer: ArrayBufferLike): buffer is ArrayBuffer =>
  buffer instanceof ArrayBuffer && buffer.byteLength >= LARGE_BYTES;

/**
 * Gives memory back now, after which every view of it is empty. V8 starts a full collection for each 32 MiB of buffers
 * that is left to it, which would be a third of a load's time.
 */
export function free(buffer: ArrayBufferLike): void {
  if (isLarge(buffer)) buffer.transfer(0);
}
