import { styleText } from "node:util";
import { type Control, reportOf, type Watched } from "../../src/index.ts";
import { type Binding, hintsLine } from "../components/bindings.ts";
import { interrupt } from "../interrupt.ts";
import { printable } from "../output/printable.ts";
import { count } from "../output/units.ts";
import { cut, widthOf } from "../output/width.ts";
import { marked, type Note, STOPPING } from "../output/wording.ts";
import { wrapped } from "../output/wrap.ts";
import type { Page, Pane, Size } from "../screens/page.ts";
import { factLines } from "./facts.ts";
import { type Focus, layoutOf } from "./layout.ts";
import { logRecords, type Record, RejectReader } from "./records.ts";
import { tableLines } from "./table.ts";
import { ruleLine, titleLine } from "./title.ts";

const NOTE_MS = 5000;
const MOVES = ["up", "k", "down", "j", "page-up", "page-down", "home", "g", "end", "G"];

export interface Subject {
  /** The config's path, or undefined for all of the user's syncs. */
  config: string | undefined;
  connections(): Watched[];
  /** Aborts once the user has asked to leave. */
  signal: AbortSignal;
}

function moved(at: number, key: string, page: number, last: number): number {
  const steps = [-1, -1, 1, 1, -page, page, -at, -at, last, last];
  return Math.max(0, Math.min(at + steps[MOVES.indexOf(key)], last));
}

/** The monitor's screen: what is selected and shown, and the keys that change that. */
export class Monitor implements Page {
  readonly #subject: Subject;
  readonly #rejects = new RejectReader();
  #selected?: Watched;
  #focus: Focus = "connections";
  #tab: "log" | "rejects" = "log";
  /** How far the focused part can move, as last drawn. */
  #scroll = { top: 0, last: 0, page: 1 };
  #note?: Note & { until: number };

  constructor(subject: Subject) {
    this.#subject = subject;
  }

  /** Shows for a few seconds, above the footer. */
  say(note: Note): void {
    this.#note = { ...note, until: performance.now() + NOTE_MS };
  }

  bindings(): Binding[] {
    const { connections, watched } = this.#selection();
    const { signal } = this.#subject;
    const stops = connections.some(
      ({ reach, state }) => reach.pid === process.pid || (!reach.pid && state.passStartedAt),
    );
    const leave: Binding[] = [
      { keys: ["q"], hint: ["q", stops ? "stop and quit" : "quit"], run: () => signal.aborted || interrupt() },
      { keys: ["ctrl-c"], run: interrupt },
    ];
    if (!watched || signal.aborted) return leave;
    const isReading = this.#focus === "records";
    const other = this.#tab === "log" ? "rejects" : "log";
    const look = (focus: Focus, tab = this.#tab) => void ([this.#focus, this.#tab, this.#scroll.top] = [focus, tab, 0]);
    const canMove = isReading ? this.#scroll.last > 0 : connections.length > 1;
    return [
      {
        keys: MOVES,
        hint: canMove ? ["↑↓", isReading ? "scroll" : "select"] : undefined,
        run: (key) => this.#move(key),
      },
      ...this.#controls(watched),
      { keys: ["tab", "left", "right"], hint: ["tab", other], run: () => look(this.#focus, other) },
      isReading
        ? { keys: ["esc", "enter"], hint: ["esc", "back"], run: () => look("connections") }
        : { keys: ["enter"], hint: ["enter", "expand"], run: () => look("records") },
      ...leave,
    ];
  }

  panes(size: Size): Pane[] {
    const now = Date.now();
    const { config } = this.#subject;
    const { connections, index, watched } = this.#selection();
    const { title, table, facts, records, footer } = layoutOf(size, connections.length, this.#focus);
    const heading = titleLine(config ? printable(config) : "all syncs", connections, title.width, now);
    if (this.#focus === "connections") this.#scroll.page = Math.max(1, table.height - 1);
    const note = this.#note && performance.now() < this.#note.until ? this.#note : undefined;
    const hints = this.#subject.signal.aborted
      ? styleText("yellow", STOPPING)
      : hintsLine(this.bindings(), footer.width);
    const under =
      note && footer.height > 0
        ? [
            {
              ...footer,
              top: footer.top - 1,
              lines: [marked(note) + " ".repeat(Math.max(0, footer.width - 2 - widthOf(note.text)))],
            },
          ]
        : [];
    const chrome = [{ ...title, lines: [heading] }, ...under, { ...footer, lines: [hints] }];
    if (!watched)
      return [{ ...table, height: footer.top - table.top, lines: wrapped(emptyText(config), table.width) }, ...chrome];

    const name = styleText("bold", cut(printable(watched.state.name), Math.max(8, facts.width - 30)));
    const place = connections.length >= table.height ? `${index + 1} of ${connections.length}` : "";
    const described = factLines(watched, { ...facts, height: facts.height - 1 }, now, config === undefined);
    return [
      { ...table, lines: tableLines(connections, index, table, now) },
      { ...facts, lines: [ruleLine(name, place, facts.width), ...described] },
      { ...records, lines: records.height > 0 ? this.#recordLines(watched, name, records) : [] },
      ...chrome,
    ];
  }

  /** The selection stays with its connection when a sync takes that over, or others come and go. */
  #selection(): { connections: Watched[]; index: number; watched: Watched | undefined } {
    const connections = this.#subject.connections();
    const was = this.#selected;
    const isSame = ({ state, reach }: Watched) => state.name === was?.state.name && reach.config === was.reach.config;
    const watched = connections.find((each) => each === was) ?? connections.find(isSame) ?? connections.at(0);
    if (!watched) this.#focus = "connections";
    this.#selected = watched;
    return { connections, index: watched ? connections.indexOf(watched) : 0, watched };
  }

  #move(key: string): void {
    const { top, page, last } = this.#scroll;
    const { connections, index } = this.#selection();
    if (this.#focus === "records") this.#scroll.top = moved(top, key, page, last);
    else this.#selected = connections[moved(index, key, page, connections.length - 1)];
  }

  #controls({ reach, state }: Watched): Binding[] {
    const binding = (key: string, does: string, control: Control): Binding => ({
      keys: [key],
      hint: [key, does],
      run: () =>
        void Promise.try(() => reach.control(control, state.name)).catch((error) =>
          this.say({ level: "error", text: printable(reportOf(error).message) }),
        ),
    });
    const run = binding("r", "run now", "run");
    if (reach.pid === null) return [state.passStartedAt ? binding("p", "stop", "stop") : run];
    return [run, state.state === "paused" ? binding("p", "resume", "resume") : binding("p", "pause", "pause")];
  }

  #recordLines(watched: Watched, name: string, { width, height }: Size): string[] {
    const { rejected } = watched.state;
    const tabs = Object.entries({ log: "Log", rejects: rejected ? `Rejects (${count(rejected)})` : "Rejects" })
      .map(([tab, label]) => (tab === this.#tab ? styleText("bold", `[${label}]`) : styleText("dim", ` ${label} `)))
      .join(" ");
    const records = this.#tab === "log" ? logRecords(watched.log) : this.#rejects.records(watched);
    const room = Math.max(1, height - 1);
    if (this.#focus === "connections") {
      const shown = records.slice(0, room);
      const whole = shown.flatMap((record) => wrappedRecord(record, width));
      return [ruleLine(tabs, "", width), ...(whole.length <= room ? whole : shown.map((record) => record.join("")))];
    }
    const lines = records.flatMap((record) => wrappedRecord(record, width));
    const last = Math.max(0, lines.length - room);
    const top = Math.min(this.#scroll.top, last);
    this.#scroll = { top, last, page: room };
    const place = last > 0 ? `${top + 1}–${top + room} of ${lines.length}` : "";
    return [ruleLine(`${name}  ${tabs}`, place, width), ...lines.slice(top, top + room)];
  }
}

function wrappedRecord([lead, text]: Record, width: number): string[] {
  const indent = " ".repeat(widthOf(lead));
  const room = width - indent.length;
  return (widthOf(text) <= room ? [text] : wrapped(text, room)).map((line, at) => (at === 0 ? lead : indent) + line);
}

const emptyText = (config: string | undefined) =>
  config
    ? "The config has no connections. Add one with `dlt connections add`."
    : "No sync is running. One will show here when it starts: try `dlt sync --all` beside a config, or `dlt init` to write one.";
