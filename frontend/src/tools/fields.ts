/** One piece of a call's arguments. `name` is its path, such as "edits.0.oldText". */
export type Field = { name: string; text: string };

/** Every value in a call's arguments, with strings as they are and not as JSON spells them. */
export function fieldsOf(args: string): Field[] {
  try {
    const value: unknown = JSON.parse(args);
    // Parsing drops a repeated key's first value, which the host may yet use.
    if (quotes(JSON.stringify(value)) === quotes(args)) return flatten(value, []);
  } catch {
    // What can't be parsed is shown as it came.
  }
  return [{ name: "", text: args }];
}

const quotes = (json: string) => json.replace(/\\./g, "").split('"').length;

function flatten(value: unknown, path: string[]): Field[] {
  const inner = typeof value === "object" && value ? Object.entries(value) : [];
  if (inner.length > 0) return inner.flatMap(([key, item]) => flatten(item, [...path, key]));
  return [{ name: path.join("."), text: typeof value === "string" ? value : JSON.stringify(value) }];
}
