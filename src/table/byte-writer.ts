/** Below this length a loop beats a native call. */
const SHORT_COPY = 48;

export function copyBytes(source: Buffer, start: number, end: number, target: Buffer, at: number): number {
  if (end - start > SHORT_COPY) return at + source.copy(target, at, start, end);
  while (start < end) target[at++] = source[start++];
  return at;
}

/** Bytes that grow at the end. Hot loops may `reserve` and then write to `bytes` and `length` themselves. */
export class ByteWriter {
  bytes: Buffer;
  length = 0;

  constructor(capacity = 1024) {
    this.bytes = Buffer.allocUnsafeSlow(capacity);
  }

  /** Makes room for `count` more bytes, which may replace `bytes`. */
  reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(Math.max(this.length + count, 2 * this.bytes.length));
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
  }

  byte(value: number): void {
    this.reserve(1);
    this.bytes[this.length++] = value;
  }

  span(source: Buffer, start: number, end: number): void {
    this.reserve(end - start);
    this.length = copyBytes(source, start, end, this.bytes, this.length);
  }

  text(value: string): void {
    this.reserve(3 * value.length);
    this.length += this.bytes.write(value, this.length);
  }

  written(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}
