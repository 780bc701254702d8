import { constants, createReadStream, openSync } from "node:fs";
import { Socket } from "node:net";
import { resolve } from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { failure, usageError } from "../../errors.ts";
import type { Source, SourceContext } from "../source.ts";
import { type Input, readOf } from "../stream/input.ts";
import { inBrief } from "../stream/words.ts";
import type { StreamOptions } from "../stream/options.ts";
import { openStream } from "../stream/source.ts";
import { Follower } from "./follower.ts";
import { type Listed, listFiles, listFilesIfAny } from "./list.ts";
import { openFile, stampOf, unreadable } from "./open.ts";

const STANDARD_INPUT = "standard input";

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
  options: StreamOptions & { path: string | string[]; follow?: boolean },
  context: SourceContext,
): Promise<Source> {
  const paths = [options.path].flat().map((path) => (path === "-" ? path : resolve(context.directory, path)));
  const names = paths.map((path) => (path === "-" ? STANDARD_INPUT : path));
  const piped = pipeInput(STANDARD_INPUT, () => process.stdin);
  const standardInput: Input = { ...piped, open: (...given) => (claimStandardInput(), piped.open(...given)) };
  return openStream(options, context, {
    label: inBrief(names),
    address: paths.join("\n"),
    list: (purpose) => list(options.follow && purpose === "look" ? listFilesIfAny : listFiles),
    live(sweep) {
      if (!options.follow || !sweep.pass.follow) return undefined;
      const pipe = list(listFilesIfAny).find(({ size }) => size === null);
      if (!pipe) return new Follower(paths, sweep).units();
      // A pipe is read as it comes in any case.
      if (paths.length === 1) return undefined;
      const message = `${pipe.origin} is a pipe, which cannot be followed together with other paths.`;
      throw usageError("bad_follow", message, "Give it a source of its own.");
    },
  });

  function list(find: typeof listFiles): Input[] {
    const inputs = paths.flatMap((path) => (path === "-" ? standardInput : find(path).map(inputOf)));
    return [...new Map(inputs.map((input) => [input.origin, input])).values()];
  }
}
