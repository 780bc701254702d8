// The demo's made-up calls for service, in any number.
import protobuf from "protobufjs";
import { CALL_DEFINITION, madeUpCalls } from "../../src/demo/calls.ts";

export { CALL_DEFINITION };

export const Call = protobuf.parse(CALL_DEFINITION, { keepCase: true }).root.lookupType("Call");

export const CALL_COLUMNS = {
  event_id: "int64",
  nypd_precinct: "int64",
  call_x_geo: "int64",
  call_y_geo: "int64",
  incident_time: "time",
  call_timestamp: "timestamp",
  dispatch_timestamp: "timestamp",
  arrival_timestamp: "timestamp",
  closing_timestamp: "timestamp",
};

/** Their `event_id`s count from 0. */
export function* calls(count) {
  for (let id = 0; ;) {
    for (const call of madeUpCalls()) {
      if (id === count) return;
      yield { ...call, event_id: id++ };
    }
  }
}

export const encodeCall = (call) => Buffer.from(Call.encode(call).finish());
