// Made-up messages of three shapes.
import { appendFileSync, writeFileSync } from "node:fs";
import protobuf from "protobufjs";
import { CALL_COLUMNS, CALL_DEFINITION, calls } from "../support/calls.ts";
import { framed } from "../support/frames.ts";
import { seeded } from "../support/random.ts";

const WORDS = ["amber", "basil", "cedar", "dahlia", "elder", "fennel", "ginger", "hazel", "iris", "juniper"];
const WIDE_TYPES = ["int32", "string", "double", "int64", "bool"];

const NESTED = `syntax = "proto3";
  message Order {
    uint64 id = 1; Customer customer = 2; repeated Line lines = 3; map<string, string> labels = 4; State state = 5;
    message Customer { string name = 1; string email = 2; Address address = 3; }
    message Address { string street = 1; string city = 2; uint32 zip = 3; }
    message Line { string sku = 1; int32 quantity = 2; double price = 3; }
    enum State { NEW = 0; PAID = 1; SENT = 2; }
  }`;

const wideFields = Array.from({ length: 200 }, (_, index) => ({ name: `f${index + 1}`, type: WIDE_TYPES[index % 5] }));
const WIDE = `syntax = "proto3";
  message Wide { ${wideFields.map(({ name, type }, index) => `${type} ${name} = ${index + 1};`).join(" ")} }`;

function* generate(count, make) {
  const random = seeded(7);
  const below = (limit) => Math.floor(random() * limit);
  for (let id = 1; id <= count; id++) yield make(id, below, () => WORDS[below(WORDS.length)]);
}

const order = (id, below, word) => ({
  id,
  customer: {
    name: `${word()} ${word()}`,
    email: `${word()}${below(1000)}@example.com`,
    address: { street: `${below(900)} ${word()} street`, city: word(), zip: below(99_999) },
  },
  lines: Array.from({ length: 1 + below(4) }, () => ({ sku: word(), quantity: 1 + below(9), price: below(1e4) / 100 })),
  labels: { channel: word(), region: word() },
  state: below(3),
});

function wide(_, below, word) {
  const make = { int32: () => below(1e5), string: word, double: () => below(1e6) / 100, int64: () => below(2 ** 40) };
  return Object.fromEntries(wideFields.map(({ name, type }) => [name, make[type]?.() ?? below(2) === 1]));
}

export const SHAPES = {
  flat: { definition: CALL_DEFINITION, message: "Call", columns: CALL_COLUMNS, count: 1_000_000, make: calls },
  nested: { definition: NESTED, message: "Order", count: 400_000, make: (count) => generate(count, order) },
  wide: { definition: WIDE, message: "Wide", count: 50_000, make: (count) => generate(count, wide) },
};

/** `alter(message, index)` gives the message to write in its place. */
export function writeMessages(path, { definition, message, count, make }, framing, alter = (each) => each) {
  const type = protobuf.parse(definition, { keepCase: true }).root.lookupType(message);
  writeFileSync(path, "");
  let pending = [];
  for (const [index, each] of make(count).map((value, at) => [at, value])) {
    pending.push(Buffer.from(type.encode(alter(each, index)).finish()));
    if (pending.length < 10_000 && index < count - 1) continue;
    appendFileSync(path, framed(pending, framing));
    pending = [];
  }
}
