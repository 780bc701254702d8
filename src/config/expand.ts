const REFERENCE = /\$(\$?)\{([A-Za-z_]\w*)\}|\$\$\{/g;

/** Puts the environment's values in place of each `${NAME}`. `$${` is a literal `${`. */
export const expand = (text: string, onUnset?: (name: string) => void): string =>
  text.replace(REFERENCE, (reference, escaped?: string, name?: string) => {
    if (escaped || !name) return reference.slice(1);
    const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    if (value === undefined) onUnset?.(name);
    return value ?? reference;
  });
