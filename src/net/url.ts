/** A URL without the parts that may hold a secret: its user, password, query and fragment. */
export function displayUrl(url: string): string {
  // A password with a bare / ? or # in it is the likeliest reason that a URL cannot be read.
  const login = URL.parse(url)?.host ? /^([a-z][a-z0-9+.-]*:\/\/)?[^/?#]*@/i : /^([a-z][a-z0-9+.-]*:\/\/)?.*@/is;
  return url.replace(login, "$1").replace(/[?#].*/s, "");
}
