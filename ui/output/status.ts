import type { ConnectionStatus } from "../../src/index.ts";
import { printable, printableLines } from "./printable.ts";
import { Table } from "./table.ts";
import { ago, count, counted, duration, size, spanList } from "./units.ts";

const UNKNOWN = "?";
const GAPS_SHOWN = 5;

const HEADINGS = [
  { name: "Connection" },
  { name: "State" },
  ...["Position", "Lag", "Gaps", "Rows", "Rejects"].map((name) => ({ name, numeric: true })),
  { name: "Last success" },
  { name: "Next run" },
];

const span = (ms: number) => duration(Math.max(0, Math.round(ms / 1000)));
const known = (value: number | null | undefined, show = count) => (value == null ? UNKNOWN : show(value));

function positionOf({ position, head }: { position: number | null; head: number | null }, amount: typeof count) {
  const reached = position === null ? "none" : amount(position);
  return head === null ? reached : `${reached} of ${amount(head)}`;
}

function rowOf({ name, state, standing, lag, rows, rejected, lastSuccess, nextRun }: ConnectionStatus, now: number) {
  const amount = standing?.measure === "bytes" ? size : count;
  return [
    name,
    state,
    standing && !standing.error ? positionOf(standing, amount) : UNKNOWN,
    known(lag, amount),
    known(standing?.error ? null : standing?.gaps.length),
    known(rows),
    known(rejected),
    lastSuccess ? ago(lastSuccess, now) : "-",
    nextRun ? `in ${span(Date.parse(nextRun) - now)}` : "-",
  ];
}

/** What is too long for a cell. */
function remarksOf({ standing, waitingFor, error, lastError, lastSuccess }: ConnectionStatus, now: number): string[] {
  const remarks = [];
  if (waitingFor) remarks.push(`Waiting: ${waitingFor}`);
  if (error && error.message !== waitingFor) remarks.push(`Could not look: ${error.message} ${error.hint}`);
  if (lastError && lastError.message !== waitingFor) {
    const since = lastSuccess && lastSuccess > lastError.time ? ", before the last success" : "";
    remarks.push(`Last error (${ago(lastError.time, now)}${since}): ${lastError.message}`);
  }
  if (standing?.gaps.length) {
    const gaps = spanList(standing.gaps);
    const more = gaps.length > GAPS_SHOWN ? `, and ${counted(gaps.length - GAPS_SHOWN, "other")}` : "";
    remarks.push(`Missing ${standing.measure}: ${gaps.slice(0, GAPS_SHOWN).join(", ")}${more}`);
  }
  const behind = standing?.parts?.filter(({ lag }) => lag > 0).toSorted((a, b) => b.lag - a.lag) ?? [];
  if (behind.length > 0) {
    const lags = behind.slice(0, GAPS_SHOWN).map(({ name, lag }) => `${name} by ${count(lag)}`);
    const more = behind.length > GAPS_SHOWN ? `, and ${counted(behind.length - GAPS_SHOWN, "other")}` : "";
    remarks.push(`Behind: ${lags.join(", ")}${more}`);
  }
  return remarks.flatMap(printableLines);
}

export function statusLines(statuses: ConnectionStatus[], now: number): string[] {
  if (statuses.length === 0) return ["The config has no connections. Add one with `dlt connections add`."];
  // No column may be left out, so a narrow window wraps instead.
  const lines = new Table(HEADINGS, Infinity).lines(statuses.map((status) => rowOf(status, now)));
  for (const status of statuses) {
    const remarks = remarksOf(status, now);
    if (remarks.length > 0) lines.push("", printable(status.name), ...remarks.map((remark) => `  ${remark}`));
  }
  if (statuses.every(({ pid }) => pid === null)) lines.push("", "No sync is running. `dlt sync --all` starts one.");
  return lines;
}

/** For --json. */
export function statusFields({ standing, progress: _, ...status }: ConnectionStatus): object {
  const { source = null, destination = null, table = null, measure = null } = standing ?? {};
  const { position = null, head = null, duplicates = null } = standing ?? {};
  const gaps = standing && !standing.error ? standing.gaps : null;
  return { ...status, source, destination, table, measure, position, head, gaps, duplicates, parts: standing?.parts };
}
