// Which of a file's tests Vitest runs.

import { Group, type Test, titlesOf } from "../tree.ts";
import type { Options } from "./collector.ts";

type Child = Group<Options> | Test<Options>;

export function select(file: Group<Options>, pattern: RegExp | undefined): Test<Options>[] {
  const tests = enabledIn(file);
  if (!pattern) return tests;
  // Vitest 5 joins the titles with " > ", and earlier versions with a space.
  return tests.filter((test) => [" ", " > "].some((joint) => titlesOf(test).join(joint).search(pattern) >= 0));
}

/** If anything in a group is marked `only`, the rest of the group is left out. */
function enabledIn(group: Group<Options>): Test<Options>[] {
  const focused = group.children.filter(hasOnly);
  return (focused.length > 0 ? focused : group.children)
    .filter((child) => child.mode !== "skip" && child.mode !== "todo")
    .flatMap((child) => (child instanceof Group ? enabledIn(child) : child));
}

function hasOnly(child: Child): boolean {
  return child.mode === "only" || (child instanceof Group && child.children.some(hasOnly));
}
