import { hash } from "node:crypto";
import { basename } from "node:path";
import { usageError } from "../../errors.ts";
import type { Judge } from "../../protobuf/framing/auto.ts";
import { openProtobuf } from "../../protobuf/reading.ts";
import { createDecoder } from "../decoders.ts";
import type { Pass, Source, SourceContext, Unit } from "../source.ts";
import { judgeBy } from "./choose-framing.ts";
import { History, layoutOf } from "./history.ts";
import type { Input } from "./input.ts";
import type { StreamOptions } from "./options.ts";
import { Stamps } from "./stamps.ts";
import { type Settings, Sweep } from "./sweep.ts";

export interface Inputs {
  label: string;
  /** All that names the inputs, secrets included. Only its hash is stored. */
  address: string;
  /** Called at the start of each pass. A look at what was loaded may find nothing where a load expects inputs. */
  list(purpose: "load" | "look"): Input[];
  /** Takes the place of one visit to each input, in a pass that follows or polls. */
  live?(sweep: Sweep): AsyncIterable<Unit> | undefined;
  /** Set where a table may have far more inputs than a pass meets. A larger ledger is asked for them one by one. */
  mostRangesRead?: number;
}

function tableNameOf(message: string): string {
  const name = message.slice(message.lastIndexOf(".") + 1);
  return name.replaceAll(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, "_").toLowerCase();
}

/** A source of protobuf frames, wherever its bytes come from. */
export async function openStream(
  options: StreamOptions,
  { home, hasHooks }: SourceContext,
  inputs: Inputs,
): Promise<Source> {
  const { message, rows, fields, plan, newlineClash } = await openProtobuf(options, hasHooks);
  const { framing } = options.protobuf;
  if (framing === "newline" && newlineClash) {
    const hint = "Write the messages with varint framing, or as base64-lines.";
    const reason = `the tag of its field 1, ${newlineClash}, is the newline byte, so the end of a message cannot be found`;
    throw usageError("newline_clash", `newline framing cannot be used for ${message}: ${reason}.`, hint);
  }
  const decoder = { format: "protobuf", plan } as const;
  const recordKind = rows ? `${message}, rows ${rows}` : message;
  let judge: Promise<Judge> | undefined;
  const settings: Settings = {
    message,
    newlineClash,
    framing,
    onChange: options.on_change,
    layout: (chosen) => layoutOf(recordKind, chosen),
    judge: () => (judge ??= createDecoder(decoder).then(judgeBy)),
  };
  return {
    label: inputs.label,
    defaultTable: tableNameOf(message),
    fields,
    key: [],
    decoder,
    recordKind,
    misfitHint: `Check \`message\` (--message) and \`framing\` (--framing): the input may not hold ${message} messages.`,
    measure: "bytes",
    async extent(pass) {
      const listed = inputs.list("look");
      if (listed.every(({ size }) => size !== null)) return (await sweepFor(pass)).extent(listed);
      return { position: null, head: null, lag: null, held: [], gaps: [] };
    },
    async *units(pass) {
      const sweep = await sweepFor(pass);
      yield* inputs.live?.(sweep) ?? sweep.units(shareOf(inputs.list(pass.only ? "look" : "load"), pass.shard));
      if (!pass.peek && !pass.only) await sweep.stamps.write();
    },
  };

  async function sweepFor(pass: Pass): Promise<Sweep> {
    const stamps = new Stamps(home, [inputs.address, ...Object.values(pass.shard ?? {})].join("\n"));
    const mostRanges = pass.force ? undefined : inputs.mostRangesRead;
    const [history] = await Promise.all([History.read(pass.ledger, mostRanges), stamps.read()]);
    return new Sweep(pass, settings, history, stamps);
  }
}

/** By name alone, so that shards agree even when files come and go, or their folder is mounted elsewhere. */
function shareOf(inputs: Input[], shard: Pass["shard"]): Input[] {
  if (!shard) return inputs;
  const numberOf = ({ origin, address = origin }: Input) => hash("sha256", basename(address), "buffer").readUInt32BE();
  return inputs.filter((input) => numberOf(input) % shard.count === shard.index);
}
