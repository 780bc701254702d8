import { usageError } from "../../../src/index.ts";
import { aside, good } from "../feedback.ts";
import type { Form } from "../form.ts";
import { choose } from "../prompts/choose.tsx";
import { text } from "../prompts/text.tsx";
import type { Ask } from "../step.ts";

function checkVariable(name: string, value: string) {
  if (!/^[A-Za-z_]\w*$/.test(name)) {
    throw usageError("bad_variable", "That cannot be a variable's name.", "Use letters, digits and _.");
  }
  if (!Object.hasOwn(process.env, name)) return aside("Set it before the next run. This run uses what you typed.");
  if (process.env[name] === value) return good("It is set to this already.");
  throw usageError("bad_variable", `${name} is set to something else here.`, "Choose another name.");
}

/** Offers to keep a secret out of the config, which then says `${NAME}`. */
export async function askWhereToKeep(ask: Ask, form: Form, path: string[], value: string): Promise<void> {
  if (value.includes("${")) return;
  const id = [form.type, ...path].join("_");
  const choices = [
    { value: true, cells: ["In an environment variable", "The config says ${NAME}, and is safe to share"] },
    { value: false, cells: ["In the config", "As it was typed"] },
  ];
  const isBareUrl = /^\w+:\/\/[^@?]*$/.test(value);
  const question = "That may hold a secret. Where should it be kept?";
  if (!(await ask(choose({ id, question, choices: isBareUrl ? choices.toReversed() : choices })))) return;
  const name = await ask(
    text({
      id,
      question: "Which environment variable?",
      label: "Variable",
      fallback: path.at(-1) === "connection_url" ? "DATABASE_URL" : `DLT_${id.toUpperCase()}`,
      check: (typed) => checkVariable(typed, value),
    }),
  );
  form.variables.push({ name, path, value });
}
