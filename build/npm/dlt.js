#!/usr/bin/env node
// An older Node must get as far as the message, so the program is imported after the check.
try {
  await import("./node-version.js");
} catch (error) {
  console.error(`Error: ${error.message}`);
  process.exit(1);
}
process.getBuiltinModule("node:module").enableCompileCache();
await import("./main.js");
