import protobuf from "protobufjs";

/** The first of `name`'s meanings that exists, from the innermost scope outwards. */
function nearest<T>(known: Map<string, T>, scope: protobuf.ReflectionObject | null, name: string): T | undefined {
  if (name.startsWith(".")) return known.get(name);
  return scope ? (known.get(`${scope.fullName}.${name}`) ?? nearest(known, scope.parent, name)) : undefined;
}

/**
 * Gives each field the type that protoc would, by its full name. Left to itself, protobufjs also looks inside other
 * messages and packages, and prefers the top level to an enclosing message, so it may take another type of that name.
 */
export function qualifyTypes(all: protobuf.ReflectionObject[], fields: protobuf.Field[]): void {
  const types = all.filter((object) => object instanceof protobuf.Type || object instanceof protobuf.Enum);
  const known = new Map(types.map((type) => [type.fullName, type]));
  for (const field of fields) {
    const { parent, extend, extensionField: added } = field;
    if (!(field.type in protobuf.types.basic)) field.type = nearest(known, parent, field.type)?.fullName ?? field.type;
    if (!added || extend === undefined) continue;
    added.type = field.type;
    const extended = nearest(known, parent, extend);
    // Adding a field takes it from the message that had it.
    if (extended instanceof protobuf.Type && extended !== added.parent) extended.add(added);
  }
}
