import type { Key } from "ink";

/** A key, with the text that it types, if any. Pasted text is no key. */
export interface Stroke {
  key?: string;
  text?: string;
}

const NAMES: [keyof Key, string][] = [
  ["upArrow", "up"],
  ["downArrow", "down"],
  ["leftArrow", "left"],
  ["rightArrow", "right"],
  ["pageUp", "page-up"],
  ["pageDown", "page-down"],
  ["home", "home"],
  ["end", "end"],
  ["return", "enter"],
  ["escape", "esc"],
  ["tab", "tab"],
  ["backspace", "backspace"],
  ["delete", "delete"],
];
const CONTROLS: Record<string, string> = { "\r": "enter", "\n": "enter", "\t": "tab", "\x7f": "backspace" };

function strokeOf(character: string): Stroke {
  if (!/\p{Cc}/u.test(character)) return { key: character, text: character };
  return { key: CONTROLS[character] ?? `ctrl-${String.fromCharCode(character.charCodeAt(0) + 96)}` };
}

/** Ink gives keys that come in quick succession as one text, with Enter and the like still in it. */
export function strokesOf(input: string, key: Key): Stroke[] {
  const named = NAMES.find(([flag]) => key[flag]);
  if (named) return [{ key: named[1] }];
  if (key.ctrl) return [{ key: `ctrl-${input}` }];
  return key.meta ? [] : Array.from(input, strokeOf);
}

/** A copied line often brings its line end along, which must not answer the question. */
export const pasted = (text: string): Stroke => ({
  text: text.replace(/^[\r\n]+|[\r\n]+$/g, "").replace(/\p{Cc}+/gu, " "),
});
