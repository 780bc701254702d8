export const code = (text: string): string => `\`${text}\``;

export const codeList = (words: readonly string[]): string =>
  new Intl.ListFormat("en-GB", { type: "disjunction" }).format(words.map(code));

/** Help is plain text, in which these characters would start markup. What is in backticks stays as it is. */
export const prose = (text: string): string =>
  text.replace(/`[^`]*`|[*<$]/g, (found) => (found.length > 1 ? found : `\\${found}`));

/** Nothing, where there are no rows. */
export function table(header: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [header, header.map(() => "---"), ...rows].map(line).join("\n");
}

export const blocks = (...parts: string[]): string => parts.filter(Boolean).join("\n\n");
