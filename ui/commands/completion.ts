import { Argument, type Command, type Option } from "commander";
import type { Section } from "../../src/index.ts";
import { action, engine, examples } from "../command.ts";
import { print } from "../output/streams.ts";
import { prepareGroup, sectionOf } from "./entries.ts";

// Each script asks `dlt __complete` for the words that fit, and offers files where there are none.
const SCRIPTS: Record<string, string> = {
  bash: `_dlt() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$word")
  done < <("\${COMP_WORDS[0]}" __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _dlt dlt`,
  zsh: `#compdef dlt
_dlt() {
  local -a found
  found=(\${(f)"$("\${words[1]}" __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( \${#found} )); then compadd -a found; else _files; fi
}
if [[ \${funcstack[1]} == _dlt ]]; then _dlt; else compdef _dlt dlt; fi`,
  fish: `function __dlt_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  $words[1] __complete -- $words[2..-1] "$current" 2>/dev/null
end
function __dlt_candidates
  set -l found (__dlt_complete)
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path (commandline -ct); end
end
complete -c dlt -f -a '(__dlt_candidates)'`,
};

/** The flags whose values are names in the config. */
const NAMED_BY_FLAG: Record<string, Section> = {
  connection: "connections",
  connections: "connections",
  source: "sources",
  destination: "destinations",
};

export function addCompletion(program: Command): void {
  program
    .command("completion")
    .description("Print the script that makes a shell complete dlt's commands")
    .addArgument(new Argument("<shell>").choices(Object.keys(SCRIPTS)))
    .addHelpText(
      "after",
      examples('eval "$(dlt completion bash)"', "source <(dlt completion zsh)", "dlt completion fish | source"),
    )
    .action(action(({ args: [shell] }) => ({ result: { script: SCRIPTS[shell] }, lines: [SCRIPTS[shell]] })));
  program.command("__complete [word...]", { hidden: true }).action(async (words: string[]) => {
    // Bash splits --flag=value into three words, and the other shells do not split it.
    const [, glued = "", current] = /^(--[\w-]+=)?(.*)$/s.exec(words.at(-1) ?? "")!;
    const before = [...words.slice(0, -1), glued].flatMap((word) => word.split(/(?<=^|^--[\w-]+)=/)).filter(Boolean);
    const fitting = (await candidates(program, before, current)).filter((word) => word.startsWith(current));
    // Bash puts a word on the command line unquoted, so a name that a shell would interpret is left out.
    print(fitting.filter((word) => /^[\p{L}\p{N}_.,-]+$/u.test(word)).map((word) => glued + word));
  });
}

function optionsOf(command: Command): Option[] {
  const help = command.createHelp();
  return [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
}

/** Follows the words typed so far to their command, and to the flag that still lacks its value. */
async function follow(program: Command, words: string[]) {
  let command = program;
  let pending: Option | undefined;
  for (const word of words) {
    const subcommand = command.commands.find((each) => [each.name(), ...each.aliases()].includes(word));
    if (pending) pending = undefined;
    else if (subcommand) await prepareGroup((command = subcommand));
    else pending = optionsOf(command).find(({ short, long, required }) => required && [short, long].includes(word));
  }
  return { command, pending };
}

async function candidates(program: Command, before: string[], current: string): Promise<string[]> {
  const { command, pending } = await follow(program, before);
  if (pending?.argChoices) return pending.argChoices;
  if (pending) {
    const earlier = current.slice(0, current.lastIndexOf(",") + 1);
    return (await namesIn(NAMED_BY_FLAG[pending.name()], before)).map((name) => earlier + name);
  }
  if (current.startsWith("-")) return optionsOf(command).flatMap(({ long }) => long ?? []);
  if (command.name() === "remove") return namesIn(sectionOf(command.parent), before);
  const subcommands = command.createHelp().visibleCommands(command);
  return command.registeredArguments[0]?.argChoices ?? subcommands.map((each) => each.name());
}

async function namesIn(section: Section | undefined, words: string[]): Promise<string[]> {
  if (!section) return [];
  const config = words.find((_, at) => words[at - 1] === "--config");
  return (await engine()).listEntries(config, section).map(({ name }) => name);
}
