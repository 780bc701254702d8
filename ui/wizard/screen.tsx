import { Box, render, useInput, usePaste, useWindowSize } from "ink";
import { hintsLine } from "../components/bindings.ts";
import { Lines } from "../components/lines.tsx";
import { pasted, strokesOf } from "../components/strokes.ts";
import { Tint } from "../components/tint.tsx";
import { printable } from "../output/printable.ts";
import { cut, widest } from "../output/width.ts";
import { styledLines } from "../output/wrap.ts";
import { Dialogue } from "./dialogue.ts";
import type { Flow } from "./step.ts";

/** The title, the footer and a rule for each. */
const CHROME_ROWS = 4;
const ANSWERS = { width: 56, fromColumns: 150 };
/** In a lower window, a step's own lines matter more than its help and the space around it. */
const ROOMY_ROWS = 16;

interface Outline {
  title: string;
  stages: string[];
}

function Stages({ title, stages, stage }: Outline & { stage: string }) {
  const now = stages.indexOf(stage);
  return (
    <Tint>
      <Tint bold>{title}</Tint>
      {stages.map((name, index) => (
        <Tint key={name} color={index === now ? "cyan" : undefined} bold={index === now} dimColor={index > now}>
          {`   ${index < now ? "✓" : index === now ? "●" : "○"} ${name}`}
        </Tint>
      ))}
    </Tint>
  );
}

function Answers({ answers }: { answers: [string, string][] }) {
  const labelWidth = widest(answers.map(([label]) => label)) + 2;
  return (
    <Box flexDirection="column" width={ANSWERS.width} flexShrink={0} paddingLeft={4} paddingTop={1}>
      {answers.map(([label, answer], index) => (
        <Box key={index}>
          <Box width={labelWidth} flexShrink={0}>
            <Tint dimColor>{label}</Tint>
          </Box>
          <Tint wrap="wrap">{cut(printable(answer), 3 * (ANSWERS.width - labelWidth))}</Tint>
        </Box>
      ))}
    </Box>
  );
}

function Screen({ outline, dialogue }: { outline: Outline; dialogue: Dialogue }) {
  const { columns, rows } = useWindowSize();
  useInput((input, key) => strokesOf(input, key).forEach((stroke) => dialogue.press(stroke)));
  usePaste((text) => dialogue.press(pasted(text)));

  const { showing } = dialogue;
  const { question = "Starting…", help } = showing?.step ?? {};
  const hasAnswers = columns >= ANSWERS.fromColumns;
  const width = Math.max(1, columns - 2 - (hasAnswers ? ANSWERS.width : 0));
  const height = Math.max(1, rows - CHROME_ROWS);
  const asked = styledLines("bold", question, width);
  const head = rows < ROOMY_ROWS ? asked : ["", ...asked, ...(help ? styledLines("dim", help, width) : []), ""];
  const rule = <Tint dimColor>{"─".repeat(Math.max(1, columns - 2))}</Tint>;
  return (
    <Box flexDirection="column" height={rows} paddingX={1} overflow="hidden">
      <Stages {...outline} stage={showing?.stage ?? outline.stages[0]} />
      {rule}
      <Box height={height} flexShrink={0} overflow="hidden" alignItems="flex-start">
        <Box flexDirection="column" width={width} flexShrink={0}>
          <Lines lines={head} />
          {showing?.prompt.view({ width, height: Math.max(1, height - head.length) })}
        </Box>
        {hasAnswers && <Answers answers={dialogue.answers()} />}
      </Box>
      {rule}
      <Tint>{showing && hintsLine(dialogue.bindings(showing), columns - 2)}</Tint>
    </Box>
  );
}

/**
 * Runs a flow on a screen of its own, which is up while `prepare` loads the engine. It leaves the terminal as it was,
 * and resolves to undefined if the user quits.
 */
export async function converse<Result>(
  outline: Outline,
  prepare: () => Promise<Flow<Result>>,
): Promise<Result | undefined> {
  let drawing: NodeJS.Immediate | undefined;
  const dialogue = new Dialogue(() => (drawing ??= setImmediate(draw)));
  const screen = () => <Screen outline={outline} dialogue={dialogue} />;
  const ink = render(screen(), { exitOnCtrlC: false, patchConsole: false, interactive: true, alternateScreen: true });
  const exited = ink.waitUntilExit();
  function draw() {
    drawing = undefined;
    if (dialogue.showing) ink.rerender(screen());
  }
  try {
    await ink.waitUntilRenderFlush();
    const flow = await prepare();
    // Ink ends by itself only when a view throws.
    return await Promise.race([dialogue.run(flow), exited.then(() => undefined)]);
  } finally {
    clearImmediate(drawing);
    ink.unmount();
    await exited;
  }
}
