import "./node-version.js";

export * from "./library.js";
