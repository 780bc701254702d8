import { checkDestination, draftConnection, previewTable } from "../../../src/index.ts";
import { tableLines } from "../../output/preview.ts";
import type { Form } from "../form.ts";
import { work } from "../prompts/page.tsx";
import { text } from "../prompts/text.tsx";
import type { Ask } from "../step.ts";
import { askOptions, askType } from "./options.ts";

/** A connection names its own table, so one destination serves many. */
const TABLE_KEYS = ["table_name", "table_id"];

/** `label` is there when it answered. */
interface Tested {
  form: Form;
  label?: string;
}

export async function askDestination(ask: Ask): Promise<Tested> {
  ask.stage("Destination");
  const form = await askType(ask, "destinations", "Where should the rows go?");
  await askOptions(ask, form, (key) => !TABLE_KEYS.includes(key));
  const escapes = [{ key: "s", does: "keep it anyway", value: undefined }];
  return { form, label: await ask(work({ question: "Connecting", run: () => checkDestination(form.entry), escapes })) };
}

/** Shows what a load would do to the table, as its name is typed. */
export function askTable(ask: Ask, source: Form, destination: Tested, connection: Form): Promise<string> {
  async function check(table: string, signal: AbortSignal) {
    const connections = { ...connection.entry, table };
    const draft = { sources: source.entry, destinations: destination.form.entry, connections };
    const outlook = await previewTable(draftConnection(draft), signal);
    return (width: number) => tableLines(outlook, width);
  }
  return ask(
    text({
      question: "Which table?",
      help: destination.label && `✓ ${destination.label} is ready.`,
      label: "Table",
      fallback: source.name,
      check: destination.label === undefined ? undefined : check,
    }),
  );
}
