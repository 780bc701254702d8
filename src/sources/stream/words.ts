const NAMED = 3;

/** The first few names, and how many more there are. */
export const inBrief = (names: string[]): string =>
  names.slice(0, NAMED).join(", ") + (names.length > NAMED ? ` and ${names.length - NAMED} more` : "");
