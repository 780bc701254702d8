const UNSET = `GOOGLE_APPLICATION_CREDENTIALS google_application_credentials GCE_METADATA_IP BIGQUERY_EMULATOR_HOST
  STORAGE_EMULATOR_HOST HTTP_PROXY HTTPS_PROXY http_proxy https_proxy`.split(/\s+/);

/**
 * The environment in which Google's clients can reach nothing but `endpoint`. Were they to look for credentials, they
 * would find none in the empty `home`, and would ask `endpoint` as the metadata server, where it shows.
 */
export const offlineEnvironment = (endpoint, home) => ({
  ...Object.fromEntries(UNSET.map((name) => [name, undefined])),
  METADATA_SERVER_DETECTION: "none",
  GCE_METADATA_HOST: new URL(endpoint).host,
  HOME: home,
  APPDATA: home,
  CLOUDSDK_CONFIG: home,
});
