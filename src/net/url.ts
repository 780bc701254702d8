/** A URL without the parts that may hold a secret: its user, password, query and fragment. */
export const displayUrl = (url: string): string =>
  url.replace(/^([a-z][a-z0-9+.-]*:\/\/)?[^/?#]*@/i, "$1").replace(/[?#].*/s, "");
