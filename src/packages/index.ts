export { addEntrypoint, checkpoint, initPackage } from "./folder.ts";
export * as kubernetes from "./kubernetes/target.ts";
export { runPackage } from "./local/run.ts";
export { currentOf } from "./local/state.ts";
export * as local from "./local/target.ts";
