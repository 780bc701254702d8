const REFERENCE = /\$(\$?)\{([A-Za-z_]\w*)\}|\$\$\{/g;

/** Puts a value in place of each `${NAME}` that has one. `$${` is a literal `${`. */
export const replaceVariables = (text: string, valueOf: (name: string) => string | undefined): string =>
  text.replace(REFERENCE, (reference, isEscaped?: string, name?: string) =>
    isEscaped || !name ? reference.slice(1) : (valueOf(name) ?? reference),
  );

/** Text that `expand` gives back as it is. */
export const escaped = (text: string): string => text.replaceAll("${", () => "$${");

/** Puts the environment's values in place of each `${NAME}`. */
export const expand = (text: string, onUnset?: (name: string) => void): string =>
  replaceVariables(text, (name) => {
    const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    if (value === undefined) onUnset?.(name);
    return value;
  });
