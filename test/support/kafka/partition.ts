import { encodeBatch, int, join } from "./wire.ts";

/** The log of one partition. */
export class Partition {
  batches = [];
  start = 0;
  end = 0;
  /** The index of the broker that leads it, or -1. */
  leader;
  #aborted = [];
  #open = new Map();

  constructor(leader) {
    this.leader = leader;
  }

  /** Each message is a value, null for a tombstone, or `{ key, value, time, headers }`. A `producer` is transactional. */
  append(messages, options = {}) {
    const first = this.end;
    const whole = messages.map((message) => ({
      key: null,
      time: Date.now(),
      offset: this.end++,
      ...(message === null || Buffer.isBuffer(message) ? { value: message } : message),
    }));
    const batch = { ...options, first, last: this.end - 1, messages: whole };
    this.batches.push({ ...batch, bytes: encodeBatch(batch) });
    if ("producer" in options && !this.#open.has(options.producer)) this.#open.set(options.producer, first);
  }

  /** Ends a producer's transaction, with a marker that takes an offset. */
  decide(producer, commits) {
    this.append([{ key: join(int(2, 0), int(2, commits ? 1 : 0)), value: Buffer.alloc(6) }], {
      producer,
      isMarker: true,
    });
    if (!commits) this.#aborted.push({ producer, first: this.#open.get(producer), last: this.end - 1 });
    this.#open.delete(producer);
  }

  /** Keeps the messages that pass. As in Kafka, a batch keeps its offsets, and the last stays even when it is empty. */
  compact(keeps) {
    this.batches = this.batches.flatMap((old) => {
      const batch = { ...old, messages: old.isMarker ? old.messages : old.messages.filter(keeps) };
      return batch.messages.length > 0 || batch.last === this.end - 1 ? [{ ...batch, bytes: encodeBatch(batch) }] : [];
    });
  }

  deleteBefore(offset) {
    this.start = offset;
    this.batches = this.batches.filter(({ last }) => last >= offset);
  }

  stable() {
    return Math.min(this.end, ...this.#open.values());
  }

  /** Whole batches from the one that holds `offset`, and then the start of one more, as far as `most` bytes. */
  read(offset, end, most, atLeastOne) {
    const sent = [];
    let index = this.batches.findLastIndex(({ last }) => last < offset) + 1;
    let size = 0;
    for (; index < this.batches.length && this.batches[index].first < end && size < most; index++) {
      size += this.batches[index].bytes.length;
      sent.push(this.batches[index]);
    }
    const length = Math.min(size, atLeastOne ? Math.max(most, sent[0]?.bytes.length ?? 0) : most);
    const upTo = sent.at(-1)?.last ?? -1;
    return {
      length,
      pieces: sent.map(({ bytes }, at) =>
        at < sent.length - 1 ? bytes : bytes.subarray(0, bytes.length - size + length),
      ),
      aborted: this.#aborted.filter(({ first, last }) => last >= offset && first <= upTo),
    };
  }
}
