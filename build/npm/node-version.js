const OLDEST = 24;

if (parseInt(process.versions.node) < OLDEST) {
  throw new Error(
    `dlt needs Node ${OLDEST} or later, and this is Node ${process.versions.node}. ` +
      "Upgrade Node, or use dlt's executable, which needs none.",
  );
}
