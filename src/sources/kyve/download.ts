import { createHash } from "node:crypto";
import { promisify } from "node:util";
import { constants, gunzip } from "node:zlib";
import { DltError, failure, isTransient, messageOf, transientError } from "../../errors.ts";
import { MAX_BUNDLE_BYTES } from "../../limits.ts";
import { free } from "../../memory.ts";
import { get, readAll } from "../../net/http.ts";
import { displayUrl } from "../../net/url.ts";
import { type Bundle, urlUnder } from "./api.ts";

const ARWEAVE = ["https://bundles.services.kyve.network", "https://arweave.net"];
const GATEWAYS_BY_PROVIDER: Record<number, string[] | undefined> = {
  1: ARWEAVE,
  2: ARWEAVE,
  3: ["https://storage.kyve.network"],
  4: ARWEAVE,
  5: ["https://gateway.s3-node-1.load.network/resolve"],
};
const COMPRESSION = { none: 0, gzip: 1 };
/** Deflate cannot do better than about this. */
const BEST_RATIO = 1032;

/** Fetches bundles' stored bytes. It starts with the gateway that last worked, so a dead one costs time only once. */
export function bundleFetcher(gateways?: string[]): (bundle: Bundle, signal: AbortSignal) => Promise<Buffer> {
  let working: string | undefined;
  return async (bundle, signal) => {
    const choices = gateways ?? GATEWAYS_BY_PROVIDER[bundle.storage_provider_id];
    if (!choices) {
      throw failure(
        "no_gateway",
        `Bundle ${bundle.id} is with storage provider ${bundle.storage_provider_id}, for which dlt knows no gateway.`,
        "Name one in the source's gateways.",
      );
    }
    const errors: DltError[] = [];
    for (const gateway of choices.toSorted((a, b) => Number(b === working) - Number(a === working))) {
      try {
        const stored = await fetchFrom(gateway, bundle, signal);
        working = gateway;
        return stored;
      } catch (error) {
        if (!(error instanceof DltError)) throw error;
        errors.push(error);
      }
    }
    throw (errors.some(isTransient) ? transientError : failure)(
      "bundle_unavailable",
      `Bundle ${bundle.id}: ${errors.map((error) => error.message).join(" ")}`,
      "Run the load again later, or name another gateway in the source's gateways.",
      // The next round asks them all again.
      { retryAfterMs: Math.max(...errors.map(({ advice }) => advice.retryAfterMs ?? 0)) },
    );
  };
}

async function fetchFrom(gateway: string, bundle: Bundle, signal: AbortSignal): Promise<Buffer> {
  const url = urlUnder(gateway, encodeURIComponent(bundle.storage_id)).href;
  const stored = await readAll(await get(url, { signal }), MAX_BUNDLE_BYTES, () => tooLarge(bundle));
  if (createHash("sha256").update(stored).digest("hex") === bundle.data_hash.toLowerCase()) return stored;
  throw transientError("bad_hash", `${displayUrl(url)} sent bytes that do not match data_hash.`, "Try again later.");
}

/** Uses up `stored`. */
export async function inflate(bundle: Bundle, stored: Buffer): Promise<Buffer> {
  if (bundle.compression_id === COMPRESSION.none) return stored;
  if (bundle.compression_id !== COMPRESSION.gzip) {
    throw unreadable(bundle, `has compression ${bundle.compression_id}, which dlt does not know`);
  }
  // The trailer gives the size. With room for it all, zlib makes one pass on its own thread and nothing is copied.
  const size = Math.min(stored.length < 4 ? 0 : stored.readUInt32LE(stored.length - 4), stored.length * BEST_RATIO);
  if (size > MAX_BUNDLE_BYTES) throw tooLarge(bundle);
  const chunkSize = Math.max(size + 1, constants.Z_DEFAULT_CHUNK);
  try {
    return await promisify(gunzip)(stored, { chunkSize, maxOutputLength: MAX_BUNDLE_BYTES });
  } catch (error) {
    if (error instanceof RangeError) throw tooLarge(bundle);
    throw unreadable(bundle, `matches its hash but cannot be inflated: ${messageOf(error)}`);
  } finally {
    free(stored.buffer);
  }
}

const tooLarge = (bundle: Bundle) => unreadable(bundle, "is larger than 2 GiB, which is the most that dlt takes");

const unreadable = (bundle: Bundle, why: string) =>
  failure("bad_bundle", `Bundle ${bundle.id} ${why}.`, "Report it to the pool's operators. The other bundles load.");
