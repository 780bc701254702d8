import { hash } from "node:crypto";
import { displayUrl } from "../../net/url.ts";

export interface UrlOptions {
  url: string | string[];
  headers?: Record<string, string>;
  spool_mib?: number;
}

export const urlsOf = ({ url }: UrlOptions): string[] => [...new Set([url].flat())];

/** A URL may hold a secret, so only this is kept of it. */
export const addressOf = (url: string): string => hash("sha256", url);

/** Without the queries, so that a link that is signed anew for each run does not leave a cache file each time. */
export const sourceAddressOf = (options: UrlOptions): string =>
  JSON.stringify([urlsOf(options).map((url) => displayUrl(url)), options.headers ?? {}]);
