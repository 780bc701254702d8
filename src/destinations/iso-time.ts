/** ISO 8601 has a year 0, so 1 BC is 0000 and 2 BC is -000001. */
function isoYear(digits: string, era: string | undefined): string {
  const year = era ? 1 - Number(digits) : Number(digits);
  if (year >= 0 && year <= 9999) return String(year).padStart(4, "0");
  return (year < 0 ? "-" : "+") + String(Math.abs(year)).padStart(6, "0");
}

/** Takes SQL's text for a date or a UTC timestamp. Any other text stays as it is. */
export function isoTime(text: string): string {
  const [, year, day, time, era] = /^(\d+)(-\d\d-\d\d)(?: ([\d:.]+)(?:\+00)?)?( BC)?$/.exec(text) ?? [];
  return year ? isoYear(year, era) + day + (time ? `T${time}Z` : "") : text;
}
