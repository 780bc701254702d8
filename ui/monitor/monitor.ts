import { type Control, reportOf, type Watched } from "../../src/index.ts";
import type { Binding } from "../components/bindings.ts";
import { interrupt } from "../interrupt.ts";
import { printable } from "../output/printable.ts";
import type { Note } from "../output/wording.ts";
import type { Page, Pane, Size } from "../screens/page.ts";
import { frameOf, type Range } from "./frame.ts";
import type { Focus } from "./layout.ts";
import { RejectReader } from "./rejects.ts";

const NOTE_MS = 5000;

const strides = ({ last, page }: Range): Record<string, number> => ({
  up: -1,
  k: -1,
  down: 1,
  j: 1,
  "page-up": -page,
  "page-down": page,
  home: -last,
  g: -last,
  end: last,
  G: last,
});

interface Subject {
  /** The config's path, or undefined for all of the user's syncs. */
  config: string | undefined;
  connections(): Watched[];
  /** Aborts once the user has asked to leave. */
  signal: AbortSignal;
}

const runsHere = ({ reach, state }: Watched) => (reach.pid ? reach.pid === process.pid : state.passStartedAt !== null);

/** The monitor's screen: what is selected and shown, and the keys that change that. */
export class Monitor implements Page {
  readonly #subject: Subject;
  readonly #rejects = new RejectReader();
  #selected?: Watched;
  #focus: Focus = "connections";
  #showsRejects = false;
  #top = 0;
  #range: Range = { last: 0, page: 1 };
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
    const quit = connections.some(runsHere) ? "stop and quit" : "quit";
    const leave: Binding[] = [
      { keys: ["q"], hint: ["q", quit], run: () => signal.aborted || interrupt() },
      { keys: ["ctrl-c"], run: interrupt },
    ];
    if (!watched || signal.aborted) return leave;
    const isExpanded = this.#focus === "records";
    const turn = () => void ([this.#showsRejects, this.#top] = [!this.#showsRejects, 0]);
    const focusOn = (focus: Focus) => () => void ([this.#focus, this.#top] = [focus, 0]);
    return [
      {
        keys: Object.keys(strides(this.#range)),
        hint: isExpanded ? ["↑↓", "scroll"] : connections.length > 1 ? ["↑↓", "select"] : undefined,
        run: (key) => this.#move(key),
      },
      ...this.#controls(watched),
      { keys: ["tab", "left", "right"], hint: ["tab", this.#showsRejects ? "log" : "rejects"], run: turn },
      isExpanded
        ? { keys: ["esc", "enter"], hint: ["esc", "back"], run: focusOn("connections") }
        : { keys: ["enter"], hint: ["enter", "expand"], run: focusOn("records") },
      ...leave,
    ];
  }

  panes(size: Size): Pane[] {
    const { connections, selected, watched } = this.#selection();
    const showing = {
      config: this.#subject.config,
      connections,
      selected,
      focus: this.#focus,
      rejects: watched && this.#showsRejects ? this.#rejects.entries(watched) : undefined,
      top: this.#top,
      note: this.#note && performance.now() < this.#note.until ? this.#note : undefined,
      isStopping: this.#subject.signal.aborted && connections.some(runsHere),
      bindings: this.bindings(),
      now: Date.now(),
    };
    const { panes, range } = frameOf(showing, size);
    this.#range = range;
    return panes;
  }

  /** The selection stays with its connection when a sync takes that over, or others come and go. */
  #selection(): { connections: Watched[]; selected: number; watched: Watched | undefined } {
    const connections = this.#subject.connections();
    const was = this.#selected;
    const isSame = ({ state, reach }: Watched) => state.name === was?.state.name && reach.config === was.reach.config;
    const watched = connections.find((each) => each === was) ?? connections.find(isSame) ?? connections.at(0);
    if (!watched) this.#focus = "connections";
    this.#selected = watched;
    return { connections, selected: watched ? connections.indexOf(watched) : 0, watched };
  }

  #move(key: string): void {
    const { connections, selected } = this.#selection();
    const isExpanded = this.#focus === "records";
    const last = isExpanded ? this.#range.last : connections.length - 1;
    const from = Math.min(isExpanded ? this.#top : selected, last);
    const to = Math.max(0, Math.min(from + strides({ ...this.#range, last })[key], last));
    if (isExpanded) this.#top = to;
    else this.#selected = connections[to];
  }

  #controls({ reach, state }: Watched): Binding[] {
    const complain = (error: unknown) => this.say({ level: "error", text: printable(reportOf(error).message) });
    const binding = (key: string, does: string, control: Control): Binding => ({
      keys: [key],
      hint: [key, does],
      run: () => void Promise.try(() => reach.control(control, state.name)).catch(complain),
    });
    const run = binding("r", "run now", "run");
    if (reach.pid === null) return [state.passStartedAt ? binding("p", "stop", "stop") : run];
    return [run, state.state === "paused" ? binding("p", "resume", "resume") : binding("p", "pause", "pause")];
  }
}
