import { MIB } from "../limits.ts";
import { ByteWriter } from "../table/byte-writer.ts";
import { Malformed } from "./malformed.ts";

const QUOTE = 0x22;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const BACKSLASH = 0x5c;

const MAX_JSON_BYTES = 1024 * MIB;
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** Fixed text, padded to whole words so that it is copied four bytes at a time. */
export interface Literal {
  words: Int32Array;
  length: number;
}

export function literal(text: string): Literal {
  const words = new Int32Array(Math.ceil(Buffer.byteLength(text) / 4));
  return { words, length: Buffer.from(words.buffer).write(text) };
}

const ESCAPES = Array.from({ length: BACKSLASH + 1 }, (_, code) =>
  JSON.stringify(String.fromCharCode(code)).slice(1, -1),
);

/** Writes the pieces of JSON as bytes. */
export class JsonText extends ByteWriter {
  private view = new DataView(this.bytes.buffer);

  override reserve(count: number): void {
    if (this.length + count > this.bytes.length) this.grow(count);
  }

  private grow(count: number): void {
    if (this.length + count > MAX_JSON_BYTES) throw new Malformed("as JSON it would take more than 1 GiB");
    super.reserve(count);
    this.view = new DataView(this.bytes.buffer);
  }

  put({ words, length }: Literal): void {
    this.reserve(length + 3);
    const { view, length: at } = this;
    for (let index = 0; index < words.length; index++) view.setInt32(at + 4 * index, words[index], true);
    this.length = at + length;
  }

  /** Members and elements each begin with a comma. This turns the first one since `mark` into the opening bracket. */
  enclose(mark: number, opening: number): void {
    this.reserve(2);
    if (this.length === mark) this.length++;
    this.bytes[mark] = opening;
    this.bytes[this.length++] = opening + 2;
  }

  ascii(text: string): void {
    this.reserve(text.length);
    const bytes = this.bytes;
    let at = this.length;
    for (let index = 0; index < text.length; index++) bytes[at++] = text.charCodeAt(index);
    this.length = at;
  }

  /** Writes a quoted string. Returns false when it is not all ASCII, so that its UTF-8 needs a check. */
  string(source: DataView, at: number, stop: number): boolean {
    this.reserve(stop - at + 2);
    const view = this.view;
    let to = this.length;
    view.setUint8(to++, QUOTE);
    for (; at + 4 <= stop; at += 4, to += 4) {
      const word = source.getInt32(at, true);
      // A byte's top bit ends up set if it is a control character, a quote, a backslash or not ASCII.
      const marks = (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
      if (((marks | word) & 0x80808080) !== 0) break;
      view.setInt32(to, word, true);
    }
    let bytes = this.bytes;
    let bits = 0;
    for (; at < stop; at++) {
      const byte = source.getUint8(at);
      bits |= byte;
      if (byte >= 0x20 && byte !== QUOTE && byte !== BACKSLASH) {
        bytes[to++] = byte;
        continue;
      }
      this.length = to;
      this.ascii(ESCAPES[byte]);
      this.reserve(stop - at);
      bytes = this.bytes;
      to = this.length;
    }
    bytes[to] = QUOTE;
    this.length = to + 1;
    return bits < 128;
  }

  base64(source: Buffer, start: number, stop: number): void {
    this.reserve(4 * Math.ceil((stop - start) / 3) + 2);
    this.bytes[this.length++] = QUOTE;
    this.length += this.bytes.write(source.toString("base64", start, stop), this.length, "latin1");
    this.bytes[this.length++] = QUOTE;
  }

  /** Writes exactly `width` digits of a number below 2^31. */
  padded(value: number, width: number): void {
    this.reserve(width);
    const { bytes, length: start } = this;
    for (let at = start + width - 1, rest = value | 0; at >= start; at--) {
      const tens = (rest / 10) | 0;
      bytes[at] = ZERO + rest - 10 * tens;
      rest = tens;
    }
    this.length = start + width;
  }

  /** Writes a safe integer. */
  integer(value: number): void {
    if (value < 0) this.byte(MINUS);
    const size = Math.abs(value);
    const billions = size < 1e9 ? 0 : Math.floor(size / 1e9);
    const leading = billions || size;
    let width = 1;
    while (leading >= POWERS_OF_TEN[width]) width++;
    this.padded(leading, width);
    if (billions > 0) this.padded(size - billions * 1e9, 9);
  }

  /** Writes a 64-bit integer in quotes, as the JSON mapping asks. */
  wide(low: number, high: number, signed: boolean): void {
    this.byte(QUOTE);
    if (signed && high < 0) {
      this.byte(MINUS);
      high = low === 0 ? -high | 0 : ~high;
      low = -low | 0;
    }
    if (high === 0) {
      this.integer(low >>> 0);
    } else {
      // 2^32 is 4294 million and 967296, and neither product passes 2^53.
      const rest = (high >>> 0) * 967296 + (low >>> 0);
      const carry = Math.floor(rest / 1e6);
      this.integer((high >>> 0) * 4294 + carry);
      this.padded(rest - carry * 1e6, 6);
    }
    this.byte(QUOTE);
  }

  double(value: number): void {
    const size = Math.abs(value);
    const millionths = Math.round(size * 1e6);
    if (size < 1e9 && millionths / 1e6 === size) this.shortDecimal(value < 0 || Object.is(value, -0), millionths);
    else this.ascii(Number.isFinite(value) ? String(value) : `"${value}"`);
  }

  /** Most real numbers have few decimals, and this spares them a string. */
  private shortDecimal(negative: boolean, millionths: number): void {
    if (negative) this.byte(MINUS);
    const whole = Math.floor(millionths / 1e6);
    this.integer(whole);
    if (millionths === whole * 1e6) return;
    this.byte(POINT);
    this.padded(millionths - whole * 1e6, 6);
    while (this.bytes[this.length - 1] === ZERO) this.length--;
  }

  /** Writes no more digits than tell the float from its neighbours: 0.1, not 0.10000000149011612. */
  float(value: number): void {
    if (value === 0 || !Number.isFinite(value)) return this.double(value);
    const exponent = Math.floor(Math.log10(Math.abs(value)));
    for (let digits = 6; digits <= 9; digits++) {
      const decimals = digits - 1 - exponent;
      const rounded =
        decimals >= 0 && decimals < POWERS_OF_TEN.length
          ? Math.round(value * POWERS_OF_TEN[decimals]) / POWERS_OF_TEN[decimals]
          : Number(value.toPrecision(digits));
      if (Math.fround(rounded) === value) return this.double(rounded);
    }
    this.double(value);
  }
}
