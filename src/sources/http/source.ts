import { displayUrl } from "../../net/http.ts";
import type { Source, SourceContext } from "../source.ts";
import type { Input } from "../stream/input.ts";
import type { StreamOptions } from "../stream/options.ts";
import { openStream } from "../stream/source.ts";
import { inBrief } from "../stream/words.ts";
import { download } from "./download.ts";

type Options = StreamOptions & { url: string | string[]; headers?: Record<string, string> };

export function openUrls(options: Options, context: SourceContext): Promise<Source> {
  const { headers = {} } = options;
  const urls = [...new Set([options.url].flat())];
  const inputs = urls.map((url): Input => ({
    origin: displayUrl(url),
    address: url,
    size: null,
    open: (pass, loaded) => download(url, headers, pass, loaded),
  }));
  return openStream(options, context, {
    label: inBrief(inputs.map(({ origin }) => origin)),
    // Without their queries, so that a link that is signed anew for each run does not leave a cache file each time.
    address: JSON.stringify([inputs.map(({ origin }) => origin), headers]),
    list: () => inputs,
  });
}
