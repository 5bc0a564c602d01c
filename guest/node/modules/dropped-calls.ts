// Whether the code at a call throws its value away. A dry run asks, since no proxy notices `if (value)`.

import type { AnyNode, CallExpression } from "acorn";
import { call } from "../../core/ops.ts";
import type { Frame } from "../../core/stack.ts";
import { visitNodes } from "./parser.ts";

type Span = [start: number, end: number];

/** These only hand on the values of their arguments, or of the promise that they are called on. */
const GATHERING = ["all", "allSettled", "forEach", "map"];
const CHAINING = ["catch", "finally"];

const spansByCode = new Map<string, Span[]>();

/** False where that cannot be told. */
export function isValueDropped(caller: Frame | undefined): boolean {
  if (!caller?.[1]) return false;
  const { 0: code, 1: index } = call("program.code_at", caller[1], caller[2], caller[3]);
  try {
    if (!spansByCode.has(code)) spansByCode.set(code, findDroppedCalls(code));
    return spansByCode.get(code)!.some(([start, end]) => start <= index && index < end);
  } catch {
    return false; // acorn gave up, or the snippet has changed a built-in that it needs
  }
}

function findDroppedCalls(code: string): Span[] {
  const spans: Span[] = [];
  const drop = (node: AnyNode | null): void => {
    if (node?.type === "AwaitExpression") drop(node.argument);
    else if (node?.type === "ChainExpression") drop(node.expression);
    else if (node?.type === "ArrayExpression") node.elements.forEach(drop);
    else if (node?.type === "ArrowFunctionExpression") drop(node.body);
    else if (node?.type === "CallExpression") dropCall(node);
  };
  const dropCall = ({ callee, arguments: given, end }: CallExpression): void => {
    // A frame points between the receiver and the arguments, which may hold calls of their own.
    const receiver = callee.type === "MemberExpression" ? callee.object : callee;
    spans.push([callee.type === "Identifier" ? callee.start : receiver.end, given[0]?.start ?? end]);
    if (callee.type !== "MemberExpression" || callee.property.type !== "Identifier") return;
    const { name } = callee.property;
    if (GATHERING.includes(name)) given.forEach(drop);
    if (CHAINING.includes(name)) drop(callee.object);
  };
  const visit = (node: AnyNode): void => {
    if (node.type === "ExpressionStatement") drop(node.expression);
    else if (node.type === "UnaryExpression" && node.operator === "void") drop(node.argument);
  };
  try {
    visitNodes(code, true, visit);
  } catch {
    visitNodes(code, false, visit);
  }
  return spans;
}
