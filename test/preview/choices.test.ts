import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeSchedule, draftText, outlineMessages } from "../../src/index.ts";
import { scratch } from "../support/scratch.ts";

function outline(definition) {
  const proto = join(scratch(), "feed.proto");
  writeFileSync(proto, `syntax = "proto3"; import "google/protobuf/timestamp.proto"; ${definition}`);
  return outlineMessages({ proto });
}

test("the outermost message comes first, and each list comes with the scalars around it", async () => {
  const messages = await outline(`
    message Stop { string id = 1; }
    message Trip { string id = 1; repeated Stop stops = 2; repeated string tags = 3; }
    message Header { google.protobuf.Timestamp at = 1; }
    message Feed { Header header = 1; uint32 id = 2; repeated Trip trips = 3; }`);
  expect(messages.map(({ name }) => name)).toEqual(["Feed", "Stop", "Trip", "Header"]);
  const outer = [
    { name: "header_at", type: "timestamp", from: "/header.at" },
    { name: "parent_id", type: "int64", from: "/id" },
  ];
  expect(messages[0].rowsOptions()).toEqual([
    { path: "trips", message: "Trip", enclosing: outer },
    {
      path: "trips.stops",
      message: "Stop",
      enclosing: [...outer, { name: "trips_id", type: "text", from: "/trips.id" }],
    },
  ]);
});

test("a message that holds itself has a short list of paths", async () => {
  const [node] = await outline("message Node { repeated Node children = 1; Node next = 2; }");
  expect(node.rowsOptions().map(({ path }) => path)).toEqual(["children"]);
});

test("a schedule's words and next runs agree that both kinds of day must match", async () => {
  expect(await describeSchedule("0 6 1 * 1", Date.UTC(2024, 0, 2))).toEqual({
    words: "At 06:00, on day 1 of the month, only on Monday",
    next: [Date.UTC(2024, 3, 1, 6), Date.UTC(2024, 6, 1, 6), Date.UTC(2025, 8, 1, 6)],
  });
  await expect(describeSchedule("0 0 31 2 *")).rejects.toMatchObject({ code: "bad_cron" });
});

test("a draft is shown with its secrets masked", () => {
  const destinations = { name: "pg", type: "postgres", connection_url: "postgres://u:hunter2@db/app" };
  expect(draftText("dlt.yml", { destinations })).toBe(
    "destinations:\n  - name: pg\n    type: postgres\n    connection_url: postgres://***@db/app\n",
  );
});
