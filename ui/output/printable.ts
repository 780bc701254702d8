/** Control characters, line separators, and the marks that reorder a line. */
const UNPRINTABLE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
const SHORT: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Spells out whatever a terminal would obey. The escapes are JSON's, so compact JSON keeps its meaning. */
export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (found) => SHORT[found] ?? `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** For text whose line breaks are meant, such as a list of a config's faults. */
export const printableLines = (text: string): string[] => text.split("\n").map(printable);
