// Under what conditions code runs. Nodes are added as the parser completes them, children first.

import type { AnyNode, IfStatement } from "acorn";
import type { Call } from "./calls.ts";
import type { Span } from "./host.ts";
import { keyOf } from "./scopes.ts";

/** Code that runs only if `test` is true, or is defined: the `x` of `if (x)`, and of `typeof x !== "undefined"`. */
export interface Guard extends Span {
  test: AnyNode;
}

/** Of `&&`, `||` and `!` in one condition. */
const DEEPEST_TEST = 8;

export class Flow {
  readonly guards: Guard[] = [];
  /** The calls and the `import()`s whose failure a `catch` gets. */
  readonly caught = new Set<AnyNode>();
  /** Code that a condition may skip. For a statement that may jump, that is all the rest. */
  readonly #branches: Span[] = [];
  #areBranchesSorted = false;
  // These two wait for the `try`, the function or the block that holds them.
  readonly #mayThrow: AnyNode[] = [];
  readonly #openGuards: Guard[] = [];
  #lastJump = -1;

  /** Whether code that gets to `from` always goes on to `to`. Ask only once the whole program has been added. */
  isStraight(from: number, to: number): boolean {
    const branches = this.#branches;
    if (!this.#areBranchesSorted) branches.sort((a, b) => a.start - b.start);
    this.#areBranchesSorted = true;
    let [low, high] = [0, branches.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (branches[middle].start >= from) high = middle;
      else low = middle + 1;
    }
    for (; low < branches.length && branches[low].start <= to; low++) if (branches[low].end > to) return false;
    return true;
  }

  add(node: AnyNode): void {
    switch (node.type) {
      case "CallExpression":
        if (node.callee.type === "MemberExpression") {
          const key = keyOf(node.callee.property, node.callee.computed);
          if (key === "exit") this.#lastJump = node.start;
          else if (key === "catch" || (key === "then" && node.arguments.length > 1)) this.#catchImport(node.callee.object);
        }
        return void this.#mayThrow.push(node);
      case "AwaitExpression":
        return void (node.argument.type === "ImportExpression" && this.#mayThrow.push(node.argument));
      case "TryStatement":
        if (!node.handler) return;
        for (const each of takeFrom(this.#mayThrow, node.start)) {
          if (each.start < node.block.end) this.caught.add(each);
          else this.#mayThrow.push(each);
        }
        return;
      case "ArrowFunctionExpression":
      case "FunctionExpression":
      case "FunctionDeclaration":
        return void takeFrom(this.#mayThrow, node.start); // it may be called from anywhere
      case "ReturnStatement":
      case "ThrowStatement":
      case "BreakStatement":
      case "ContinueStatement":
        return void (this.#lastJump = node.start);
      case "BlockStatement":
        for (const guard of takeFrom(this.#openGuards, node.start)) guard.end = node.end;
        return;
      case "IfStatement":
        return this.#addIf(node);
      case "SwitchStatement":
        return void this.#branches.push({ start: node.discriminant.end, end: Infinity });
      case "ConditionalExpression":
        this.#branches.push({ start: node.test.end, end: node.end });
        this.#guard(node.test, true, node.consequent);
        return this.#guard(node.test, false, node.alternate);
      case "LogicalExpression":
        this.#branches.push({ start: node.left.end, end: node.end });
        if (node.operator !== "??") this.#guard(node.left, node.operator === "&&", node.right);
    }
  }

  /** `import("a").then(...).catch(...)`, or a `then` with two callbacks. */
  #catchImport(promise: AnyNode): void {
    while (promise.type === "CallExpression" && promise.callee.type === "MemberExpression") promise = promise.callee.object;
    if (promise.type === "ImportExpression") this.caught.add(promise);
  }

  #addIf({ test, consequent, alternate, end }: IfStatement): void {
    const mayJump = this.#lastJump >= consequent.start;
    this.#branches.push({ start: test.end, end: mayJump ? Infinity : end });
    this.#guard(test, true, consequent);
    if (alternate) return this.#guard(test, false, alternate);
    if (!mayJump) return;
    const count = this.guards.length;
    this.#guard(test, false, { start: end, end: Infinity });
    this.#openGuards.push(...this.guards.slice(count));
  }

  /** Note what must be true in `span`, given whether `test` holds there. */
  #guard(test: AnyNode, holds: boolean, span: Span, depth = 0): void {
    if (depth++ > DEEPEST_TEST) return;
    switch (test.type) {
      case "UnaryExpression":
        return test.operator === "!" ? this.#guard(test.argument, !holds, span, depth) : undefined;
      case "LogicalExpression":
        if (test.operator !== (holds ? "&&" : "||")) return;
        this.#guard(test.left, holds, span, depth);
        return this.#guard(test.right, holds, span, depth);
      case "BinaryExpression": {
        const [kind, name] = test.left.type === "Literal" ? [test.right, test.left] : [test.left, test.right];
        if (kind.type !== "UnaryExpression" || kind.operator !== "typeof" || name.type !== "Literal") return;
        const meansDefined = test.operator.startsWith("==") !== (name.value === "undefined");
        return this.#guard(kind.argument, meansDefined === holds, span, depth);
      }
      case "Identifier":
      case "MemberExpression":
      case "CallExpression":
        if (holds) this.guards.push({ test, start: span.start, end: span.end });
    }
  }
}

/** Each call with the guards around it, in one sweep over both. */
export function* withGuards<Kind extends Span>(calls: Call[], guards: Kind[]): Generator<[Call, Kind[]]> {
  const waiting = guards.toSorted((a, b) => b.start - a.start);
  let around: Kind[] = [];
  for (const call of calls.toSorted((a, b) => a.node.start - b.node.start)) {
    const { start } = call.node;
    while (waiting.length && waiting[waiting.length - 1].start <= start) around.push(waiting.pop()!);
    around = around.filter(({ end }) => end > start);
    yield [call, around];
  }
}

/** Remove the last items, which start at `start` or later. */
function takeFrom<Item extends Span>(items: Item[], start: number): Item[] {
  let count = items.length;
  while (count && items[count - 1].start >= start) count--;
  return items.splice(count);
}
