import { usageError } from "../../errors.ts";
import { lengthOf } from "../../ledger/spans.ts";
import { displayUrl } from "../../net/url.ts";
import type { Pass, Source, Unit } from "../source.ts";
import { assertPoolExists, listBundles } from "./api.ts";
import { layoutOf, planPool } from "./plan.ts";
import { fieldsOf, KEYS } from "./schemas.ts";
import type { KyveOptions } from "./spec.ts";
import { type Pool, poolUnits } from "./units.ts";

export function openPool({ pool_id: poolId, endpoint, gateways, ...options }: KyveOptions): Source {
  const schema = options.schema === "tendermint" ? "height" : options.schema;
  const label = `KYVE pool ${poolId} at ${displayUrl(endpoint)}`;
  return {
    label,
    defaultTable: `pool_${poolId}`,
    fields: fieldsOf(schema),
    key: KEYS[schema],
    decoder: { format: "kyve", schema, poolId },
    recordKind: `pool ${poolId}, ${layoutOf(schema)}`,
    misfitHint: `The schema ${schema} may not suit this pool. The schema base takes any pool.`,
    units: (pass) => units({ poolId, endpoint, gateways, schema, label }, pass),
  };
}

async function* units(pool: Omit<Pool, "input">, pass: Pass): AsyncGenerator<Unit> {
  const { fromBundleId = 0, toBundleId = Infinity } = pass;
  if (fromBundleId > toBundleId) {
    throw usageError(
      "bad_range",
      `--from-bundle-id ${fromBundleId} is above --to-bundle-id ${toBundleId}.`,
      "Both are inclusive; give the lower one first.",
    );
  }
  const { bundles, total } = await pass.retry(() => listBundles(pool, 0, 1, pass.signal));
  if (bundles.length === 0) {
    await pass.retry(() => assertPoolExists(pool, pass.signal));
    pass.emit({ type: "notice", level: "info", message: `Pool ${pool.poolId} has no finalized bundle yet.` });
    pass.emit({ type: "plan", total: 0, measure: "bundles" });
    return;
  }
  // Each network numbers its own pools, so the number alone is no identity.
  const input = `kyve:${pool.poolId}:${bundles[0].data_hash}`;
  const plan = await planPool(pass, input, pool.schema, total);
  pass.emit({ type: "plan", total: lengthOf(plan.spans), measure: "bundles" });
  yield* poolUnits({ ...pool, input }, plan, pass);
}
