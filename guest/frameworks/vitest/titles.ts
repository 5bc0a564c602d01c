// The rows of `each` and `for`, and their titles.

import { format, formatRegExp, inspect, truncateString } from "@vitest/utils/display";
import { isObject, objectAttr } from "@vitest/utils/helpers";

const SHORT = { truncate: 40 };
const PLACEHOLDER = new RegExp(String.raw`%[#$]|${formatRegExp.source}|\$([$\p{ID_Continue}.]+)`, "gu");

export function titleOf(name: unknown): string {
  return typeof name === "function" ? name.name || "<anonymous>" : String(name);
}

/** A template's first line names its columns, and `cells` fill them. Any other table is its own rows. */
export function rowsOf(table: unknown[], cells: unknown[]): unknown[] {
  if (cells.length === 0) return table;
  const columns = table.join("").trim().split("\n")[0].replaceAll(" ", "").split("|");
  return Array.from({ length: Math.floor(cells.length / columns.length) }, (_, row) =>
    Object.fromEntries(columns.map((name, column) => [name, cells[row * columns.length + column]])),
  );
}

export function titleOfRow(template: string, row: unknown, index: number): string {
  const values: unknown[] = Array.isArray(row) ? row : [row];
  let next = 0;
  return template.replace(PLACEHOLDER, (placeholder, path: string | undefined) => {
    if (path !== undefined) return named(values, path) ?? placeholder;
    if (placeholder === "%#") return String(index);
    if (placeholder === "%$") return String(index + 1);
    const value = values[next++];
    return placeholder === "%f" && Object.is(value, -0) ? "-0" : format([placeholder, value], SHORT);
  });
}

/** The text for `$name.of.member` or `$0`. */
function named(values: unknown[], path: string): string | undefined {
  const isPosition = /^\d+$/.test(path);
  if (!isPosition && !isObject(values[0])) return undefined;
  const atPosition = isPosition ? values[Number(path)] : undefined;
  const value: unknown = isObject(values[0]) ? objectAttr(values[0], path, atPosition as undefined) : atPosition;
  return typeof value === "string" ? truncateString(value, SHORT.truncate) : inspect(value, SHORT);
}
