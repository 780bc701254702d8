import { MAX_MESSAGE_BYTES } from "../../limits.ts";
import type { Records } from "../../table/batch.ts";
import type { Framing } from "../options.ts";
import { base64Lines } from "./base64-lines.ts";
import { type Framer, Frames, LIMIT_IN_WORDS } from "./frames.ts";
import { fixed32, grpc, varint } from "./prefixed.ts";
import { tfrecord } from "./tfrecord.ts";
import { newline, single } from "./unprefixed.ts";

const FRAMERS: Record<Framing, Framer> = {
  varint,
  newline,
  single,
  fixed32,
  grpc,
  tfrecord,
  "base64-lines": base64Lines,
};

/** This many bytes hold a whole frame, or show that there is none. */
export const LONGEST_FRAME = MAX_MESSAGE_BYTES + 32;

/** Up to `most` whole frames of `bytes`, from `from` on. `final` says that the input ends where `bytes` do. */
export function findFrames(framing: Framing, bytes: Buffer, final: boolean, from = 0, most?: number): Frames {
  const frames = new Frames(most);
  frames.end = from;
  FRAMERS[framing].scan(bytes, frames, final);
  if (frames.count === 0 && bytes.length >= LONGEST_FRAME) frames.broken ??= `no message ends within ${LIMIT_IN_WORDS}`;
  return frames;
}

/** Takes a framing's checksums or text encoding off its records. */
export const unpack = (framing: Framing, records: Records): Records => FRAMERS[framing].unpack?.(records) ?? records;

/** Whether only the end of the input ended the last message. */
export const endsOpen = (framing: Framing, frames: Frames): boolean =>
  FRAMERS[framing].lineEnds !== undefined && frames.endOf(frames.count - 1) === frames.end;

/** Whether `byte`, coming after such a message, shows that it was whole. */
export const closes = (framing: Framing, byte: number): boolean => FRAMERS[framing].lineEnds?.includes(byte) ?? false;
