/** The mainnet pools that kyve-dlt offers, as config entries. */
export const PRESETS = [
  { name: "osmosis", pool_id: 1, schema: "tendermint_preprocessed" },
  { name: "archway", pool_id: 2, schema: "height" },
  { name: "axelar", pool_id: 3, schema: "height" },
  { name: "cronos", pool_id: 5, schema: "height" },
  { name: "noble", pool_id: 7, schema: "height" },
  { name: "celestia", pool_id: 9, schema: "height" },
];
