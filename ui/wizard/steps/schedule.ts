import { describeSchedule } from "../../../src/index.ts";
import { aside, type Feedback, good, together } from "../feedback.ts";
import { choose } from "../prompts/choose.tsx";
import { work } from "../prompts/page.tsx";
import { text } from "../prompts/text.tsx";
import type { Ask } from "../step.ts";

const COMMON = { "Every hour": "0 * * * *", "Every 5 minutes": "*/5 * * * *", "Every day": "0 0 * * *" };
const OWN = "own";

const timeOf = (ms: number) => new Date(ms).toISOString().slice(0, 19).replace("T", " ").replace(/:00$/, "");

async function inWords(cron: string): Promise<Feedback> {
  const { words, next } = await describeSchedule(cron);
  return together(good(words), aside(`Next, in UTC: ${next.map(timeOf).join(", ")}`));
}

const commonChoices = () =>
  Promise.all(
    Object.entries(COMMON).map(async ([name, cron]) => ({
      value: cron,
      cells: [name, cron],
      note: await inWords(cron),
    })),
  );

/** Resolves to a cron expression, or to "" for none. */
export async function askSchedule(ask: Ask): Promise<string> {
  ask.stage("Schedule");
  const wording = { question: "How often should it load?", help: "`dlt sync` keeps to this for as long as it runs." };
  const choices = [
    ...(await ask(work({ ...wording, run: commonChoices }))),
    { value: OWN, cells: ["At other times", "a cron expression"] },
    { value: "", cells: ["Only when I run dlt load"] },
  ];
  const chosen = await ask(choose({ ...wording, label: "Schedule", choices }));
  if (chosen !== OWN) return chosen;
  const help = "Minute, hour, day, month and weekday, in UTC. `30 6 * * 1-5` is 06:30 on weekdays.";
  return ask(text({ question: "At which times?", help, label: "Cron", check: inWords }));
}
