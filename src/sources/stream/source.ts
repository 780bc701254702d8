import { hash } from "node:crypto";
import { basename } from "node:path";
import { usageError } from "../../errors.ts";
import type { Judge } from "../../protobuf/framing/auto.ts";
import { openProtobuf } from "../../protobuf/reading.ts";
import { createDecoder } from "../decoders.ts";
import type { Pass, Source, SourceContext } from "../source.ts";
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
  /** Called at the start of each pass. */
  list(): Input[];
}

function tableNameOf(message: string): string {
  const name = message.slice(message.lastIndexOf(".") + 1);
  return name.replaceAll(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, "_").toLowerCase();
}

/** A source of protobuf frames, wherever its bytes come from. */
export async function openStream(options: StreamOptions, { home, hasHooks }: SourceContext, inputs: Inputs): Promise<Source> {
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
    append: options.on_change === "append",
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
    extent: async (pass) => (await sweepFor(pass)).sweep.extent(inputs.list()),
    async *units(pass) {
      const listed = shareOf(inputs.list(), pass.shard);
      const { sweep, stamps } = await sweepFor(pass);
      yield* sweep.units(listed);
      if (!pass.peek) await stamps.write();
    },
  };

  async function sweepFor(pass: Pass): Promise<{ sweep: Sweep; stamps: Stamps }> {
    const stamps = new Stamps(home, [inputs.address, ...Object.values(pass.shard ?? {})].join("\n"));
    const [history] = await Promise.all([History.read(pass.ledger), stamps.read()]);
    return { sweep: new Sweep(pass, settings, history, stamps), stamps };
  }
}

/** By name alone, so that shards agree even when files come and go, or their folder is mounted elsewhere. */
function shareOf(inputs: Input[], shard: Pass["shard"]): Input[] {
  if (!shard) return inputs;
  const numberOf = ({ origin, address = origin }: Input) => hash("sha256", basename(address), "buffer").readUInt32BE();
  return inputs.filter((input) => numberOf(input) % shard.count === shard.index);
}
