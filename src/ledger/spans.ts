/** Positions `start` up to but not including `end`. */
export interface Span {
  start: number;
  end: number;
}

export const overlaps = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end;

export const lengthOf = (spans: Span[]): number => spans.reduce((sum, { start, end }) => sum + end - start, 0);

/** The parts of `wanted` that are in none of `held`, which is in order. */
export function missingFrom(wanted: Span, held: Span[]): Span[] {
  const missing: Span[] = [];
  let { start } = wanted;
  for (const span of held) {
    if (span.start >= wanted.end) break;
    if (span.start > start) missing.push({ start, end: span.start });
    start = Math.max(start, span.end);
  }
  if (start < wanted.end) missing.push({ start, end: wanted.end });
  return missing;
}
