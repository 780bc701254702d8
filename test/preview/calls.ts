import { writeFileSync } from "node:fs";
import { join } from "node:path";
import protobuf from "protobufjs";

const DEFINITION = `syntax = "proto3";
  message Call { uint64 id = 1; string at = 2; string note = 3; repeated int64 units = 4; }`;
const Call = protobuf.parse(DEFINITION).root.lookupType("Call");

export const encodeCalls = (calls) => Buffer.concat(calls.map((call) => Call.encodeDelimited(call).finish()));

/** Writes call.proto and calls.pb into a folder, and gives the source that reads them. */
export function writeCalls(folder, calls, settings = {}) {
  const [proto, path] = [join(folder, "call.proto"), join(folder, "calls.pb")];
  writeFileSync(proto, DEFINITION);
  writeFileSync(path, encodeCalls(calls));
  const defaults = { columns: {}, only_listed: false, flatten: false, on_change: "stop" };
  return { type: "file", path, protobuf: { proto, framing: "auto" }, ...defaults, ...settings };
}
