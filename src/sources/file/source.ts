import { type BigIntStats, constants, createReadStream, openSync } from "node:fs";
import { open } from "node:fs/promises";
import { Socket } from "node:net";
import { resolve } from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { failure, messageOf, usageError } from "../../errors.ts";
import type { Source, SourceContext } from "../source.ts";
import { type Input, readOf, type Stored } from "../stream/input.ts";
import { inBrief } from "../stream/words.ts";
import type { StreamOptions } from "../stream/options.ts";
import { openStream } from "../stream/source.ts";
import { type Listed, listFiles } from "./list.ts";

const STANDARD_INPUT = "standard input";
/** A file that changed this recently could change again within one tick of the file system's clock. */
const SETTLING_MS = 20;

const stampOf = ({ size, mtimeNs, ctimeNs, ino }: BigIntStats) => `${size} ${mtimeNs} ${ctimeNs} ${ino}`;

const unreadable = (origin: string) => (error: unknown) => {
  throw failure("unreadable_input", `${origin} cannot be read: ${messageOf(error)}`, "Check that you may read it.");
};

/** Reads as far as the file reached when it was opened, and from the same file even if it is renamed meanwhile. */
async function openFile(path: string): Promise<Stored> {
  const file = await open(path).catch(unreadable(path));
  const stats = await file.stat({ bigint: true });
  const size = Number(stats.size);
  let position = 0;
  return {
    size,
    stamp: Date.now() - Number(stats.ctimeMs) > SETTLING_MS ? stampOf(stats) : undefined,
    async read(into) {
      if (position === size) return 0;
      const length = Math.min(into.length, size - position);
      const { bytesRead } = await file.read(into, 0, length, position).catch(unreadable(path));
      position += bytesRead;
      return bytesRead;
    },
    rewind: () => void (position = 0),
    close: () => file.close(),
  };
}

function pipeInput(origin: string, connect: () => Readable): Input {
  return {
    origin,
    size: null,
    async open({ signal }) {
      const stream = await Promise.try(connect).catch(unreadable(origin));
      const read = readOf(addAbortSignal(signal, stream)[Symbol.asyncIterator]());
      return { read: (into) => read(into).catch(unreadable(origin)), close: () => void stream.destroy() };
    },
  };
}

function inputOf({ path, stats }: Listed): Input {
  // As a socket, a named pipe that stays silent holds no thread, so a stop is never kept waiting.
  const fifo = () => new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
  if (!stats.isFile()) return pipeInput(path, stats.isFIFO() ? fifo : () => createReadStream(path));
  return {
    origin: path,
    size: Number(stats.size),
    stamp: stampOf(stats),
    open: async (_, loaded) => (loaded === stampOf(stats) ? undefined : openFile(path)),
  };
}

let standardInputUsed = false;

function claimStandardInput(): void {
  if (process.stdin.isTTY) {
    throw usageError("no_input", "Standard input is a terminal.", "Pipe the data in, or name a file instead of -.");
  }
  if (standardInputUsed) {
    const message = "Standard input has been read, and cannot be read twice.";
    throw failure("input_spent", message, "Pipe the same data in again. Only what the table lacks will load.");
  }
  standardInputUsed = true;
}

export function openFiles(
  options: StreamOptions & { path: string | string[] },
  context: SourceContext,
): Promise<Source> {
  const paths = [options.path].flat().map((path) => (path === "-" ? path : resolve(context.directory, path)));
  const names = paths.map((path) => (path === "-" ? STANDARD_INPUT : path));
  const piped = pipeInput(STANDARD_INPUT, () => process.stdin);
  const standardInput: Input = { ...piped, open: (...given) => (claimStandardInput(), piped.open(...given)) };
  return openStream(options, context, {
    label: inBrief(names),
    address: paths.join("\n"),
    list() {
      const inputs = paths.flatMap((path) => (path === "-" ? standardInput : listFiles(path).map(inputOf)));
      return [...new Map(inputs.map((input) => [input.origin, input])).values()];
    },
  });
}
