import { sep } from "node:path";

const HERE = new RegExp(`(?<=^|[\\s(])${RegExp.escape(process.cwd() + sep)}`, "g");

/** Room is short, so paths in the text start at the current folder where they can. */
export const nearby = (text: string): string => text.replace(HERE, "");
