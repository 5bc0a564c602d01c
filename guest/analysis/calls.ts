// What each call hands to which function, however it is spelled.

import type { AnyNode, CallExpression, NewExpression } from "acorn";
import { keyOf, type Value } from "./scopes.ts";

export interface Call {
  node: CallExpression | NewExpression;
  callee: AnyNode;
  args: Value[];
}

const ITERATORS = new Set<string | undefined>(["map", "forEach", "flatMap"]);

/** `f.call(a, b)`, `f.apply(a, [b])` and `[b].map(f)` all call `f` with `b`. */
export function readCall(node: CallExpression | NewExpression): Call {
  const { callee, arguments: args, start, end } = node;
  if (node.type === "CallExpression" && callee.type === "MemberExpression" && args.length) {
    const { object } = callee;
    const key = keyOf(callee.property, callee.computed);
    if (key === "call") return { node, callee: object, args: args.slice(1) };
    if (key === "apply") {
      const isReflect = object.type === "Identifier" && object.name === "Reflect";
      return { node, callee: isReflect ? args[0] : object, args: spread(args[isReflect ? 2 : 1]) };
    }
    if (ITERATORS.has(key)) return { node, callee: args[0], args: [{ type: "Element", array: object, start, end }] };
    if (key === "then" && object.type === "ImportExpression") {
      return { node, callee: args[0], args: [{ type: "AwaitExpression", argument: object, start, end }] };
    }
  }
  return { node, callee, args };
}

/** Where an argument is written. */
export function spanOf(argument: Value | undefined, { node }: Call): AnyNode {
  if (argument?.type === "Element") return argument.array;
  return argument && argument.type !== "Parameter" ? argument : node;
}

export function isFunction(node: Value): boolean {
  return node.type.includes("Function");
}

function spread(list: AnyNode | undefined): Value[] {
  if (!list) return [];
  if (list.type === "ArrayExpression" && !list.elements.includes(null)) return list.elements as AnyNode[];
  return [{ type: "SpreadElement", argument: list, start: list.start, end: list.end } as AnyNode];
}
