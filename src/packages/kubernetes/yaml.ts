import { Document, visit } from "yaml";

/** Kubernetes reads YAML 1.1. Text that is not plain ASCII is double-quoted, so that escaping it keeps its meaning. */
export function yamlOf(objects: object[]): string {
  const documents = objects.map((object) => new Document(object, { aliasDuplicateObjects: false, version: "1.1" }));
  for (const document of documents) {
    visit(document, {
      Scalar(_, scalar) {
        if (/[^\n -~]/.test(String(scalar.value))) scalar.type = "QUOTE_DOUBLE";
      },
    });
  }
  return documents.map((document) => document.toString({ lineWidth: 0, directives: false })).join("---\n");
}
