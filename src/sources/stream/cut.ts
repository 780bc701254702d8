import { failure } from "../../errors.ts";
import { MAX_MESSAGE_BYTES } from "../../limits.ts";
import type { Frames } from "../../protobuf/framing/frames.ts";
import { findFrames, LONGEST_FRAME } from "../../protobuf/framing/index.ts";
import type { Framing } from "../../protobuf/options.ts";
import type { Content } from "./content.ts";

/** The next size to try when `size` bytes were too few to hold a frame. */
export const larger = (size: number): number => (4 * size < MAX_MESSAGE_BYTES ? 4 * size : LONGEST_FRAME);

/**
 * The whole frames in the next `size` bytes, or in as many more as the first needs, or in as few as a slow stream has
 * brought. None means that the input has no more. The first `from` bytes are the line end of a message that is already loaded.
 */
export async function nextFrames(content: Content, framing: Framing, size: number, from = 0): Promise<Frames> {
  for (let least = content.bytes.length > 0 ? 0 : 1; ; least = 1) {
    // One byte more shows whether the input ends here.
    await content.topUp(size + 1, least);
    const all = content.bytes.length <= size;
    const frames = findFrames(framing, content.bytes.subarray(0, size), all && content.final, from);
    if (frames.count > 0 || (all && content.ended && !frames.broken)) return frames;
    if (frames.broken) {
      const offset = content.position + frames.end;
      throw failure(
        "bad_frame",
        `${content.origin} has no ${framing} frame at offset ${offset}: ${frames.broken}.`,
        `If the input is not framed as ${framing}, set \`framing\` (--framing). Otherwise it is damaged at that offset.`,
      );
    }
    if (!all) size = larger(size);
  }
}
