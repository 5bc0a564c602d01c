// What can be known of an expression without running it.

import type { AnyNode, CallExpression, Function as FunctionNode, Identifier, MemberExpression } from "acorn";
import { Apis, DEEPEST } from "./apis.ts";
import { type Call, isFunction } from "./calls.ts";
import { Case } from "./cases.ts";
import type { Flow } from "./flow.ts";
import type { Span } from "./host.ts";
import { append, type Element, keyOf, type Parameter, type Scopes, type Value } from "./scopes.ts";
import { afterChanges, givenString, join, originOf, PURE_FUNCTIONS, type Text, toUrl, UNKNOWN, whole } from "./texts.ts";

/** Of objects that are spread into each other. */
const DEEPEST_SPREAD = 3;
const UNDEFINED = { type: "UnaryExpression", operator: "void" } as AnyNode;

export class Values {
  readonly apis: Apis;
  /** The calls of globals and built-ins. */
  readonly callsOf = new Map<string, Call[]>();
  readonly #file: string;
  readonly #scopes: Scopes;
  readonly #flow: Flow;
  readonly #callers = new Map<Value, Call[]>();
  /** The functions that are written as a call's argument, and so have no other caller. */
  readonly #inPlace = new Map<Value, Call>();
  /** Without it, constants that each use the one before twice would take exponential time. */
  readonly #texts = new Map<Value, Text>();
  #case = new Case();
  #choicesMet = 0;

  constructor(file: string, scopes: Scopes, flow: Flow, calls: Call[]) {
    this.#file = file;
    this.#scopes = scopes;
    this.#flow = flow;
    this.apis = new Apis(scopes, { string: (node) => this.string(node), soleArgument: (node) => this.#soleArgument(node) });
    for (const call of calls) if (isFunction(call.callee)) this.#inPlace.set(call.callee, call);
    for (const call of calls) {
      const api = this.apis.of(call.callee);
      if (api !== undefined) append(this.callsOf, api, call);
      else if (isFunction(this.follow(call.callee))) append(this.#callers, this.follow(call.callee), call);
    }
  }

  /** Whether a relative path could start anywhere. */
  get changesFolder(): boolean {
    return this.callsOf.has("node:process.chdir");
  }

  /** Call `judge` for each element and each caller that the values it asks about may come from. */
  eachCase({ node }: Call, judge: () => void): void {
    const outside = this.#case;
    for (this.#case of Case.all(node)) judge();
    this.#case = outside;
  }

  /** The expression that a name stands for, if nothing sets it again or changes its members. */
  follow(node: Value, depth = 0): Value {
    for (; depth < DEEPEST; depth++) {
      let next: Value | undefined;
      if (node.type === "Identifier") next = this.#scopes.bindingOf(node)?.changed ? undefined : this.#valueOf(node);
      else if (node.type === "Element") next = this.#chooseElement(node, depth);
      else if (node.type === "Parameter") next = this.#chooseArgument(node);
      if (!next) break;
      node = next;
    }
    return node;
  }

  /** The value of an expression that is made of literals and constants alone. */
  string(expression: Value): string | undefined {
    const { known, isWhole } = this.text(expression);
    return isWhole ? known : undefined;
  }

  text(expression: Value, depth = 0): Text {
    const node = this.follow(expression);
    if (node.type === "Literal") return typeof node.value === "string" ? whole(node.value) : UNKNOWN;
    if (this.#case.texts.has(node)) this.#choicesMet++;
    const remembered = this.#case.texts.get(node) ?? this.#texts.get(node);
    if (remembered || depth > DEEPEST) return remembered ?? UNKNOWN;
    const choicesBefore = this.#choicesMet;
    this.#texts.set(node, UNKNOWN); // a constant may be defined by itself
    const text = this.#evaluate(node, depth + 1);
    this.#texts.delete(node);
    (this.#choicesMet === choicesBefore ? this.#texts : this.#case.texts).set(node, text);
    return text;
  }

  /** As `${expression}` gives it. */
  printed(expression: Value, depth = 0): Text {
    const node = this.follow(expression);
    if (node.type === "Literal" && typeof node.value === "number") return whole(`${node.value}`);
    const text = this.text(node, depth);
    return text.isUrl ? { ...text, isUrl: false } : text;
  }

  /** One member of an argument that may be an object of options. Null if it has none, and undefined if only a run can tell. */
  option(argument: Value | undefined, key: string, depth = 0): Value | null | undefined {
    const node = argument && this.follow(argument);
    if (!node || this.isUndefined(node) || isFunction(node) || /^(?:Literal|TemplateLiteral|ArrayExpression)$/.test(node.type)) return null;
    if (node.type !== "ObjectExpression" || depth > DEEPEST_SPREAD) return undefined;
    for (const member of node.properties.toReversed()) {
      if (member.type === "SpreadElement") {
        const found = this.option(member.argument, key, depth + 1);
        if (found !== null) return found;
      } else {
        const name = keyOf(member.key, member.computed);
        if (name === undefined) return undefined;
        if (name === key) return this.isUndefined(this.follow(member.value)) ? null : member.value;
      }
    }
    return null;
  }

  /** Whether an option is on. Undefined if only a run can tell. */
  isOn(argument: Value | undefined, key: string): boolean | undefined {
    const option = this.option(argument, key);
    const node = option && this.follow(option);
    return node === null ? false : node?.type === "Literal" ? Boolean(node.value) : undefined;
  }

  /** The compiler writes it as `void 0`. */
  isUndefined(node: Value): boolean {
    return node.type === "UnaryExpression" ? node.operator === "void" : this.apis.of(node) === "undefined";
  }

  #valueOf(name: Identifier): Value | undefined {
    const binding = this.#scopes.bindingOf(name);
    if (!binding || binding.isReassigned || binding.path?.length) return undefined;
    return binding.isConstant || !this.#scopes.hasEval ? binding.value : undefined;
  }

  #evaluate(node: Value, depth: number): Text {
    switch (node.type) {
      case "TemplateLiteral": {
        const parts = node.quasis.flatMap(({ value, tail }, index) => (tail ? [value.cooked!] : [value.cooked!, node.expressions[index]]));
        return join(parts, (part) => (typeof part === "string" ? whole(part) : this.printed(part, depth)));
      }
      case "BinaryExpression": {
        const parts: AnyNode[] = [];
        let first: AnyNode = node;
        for (; first.type === "BinaryExpression" && first.operator === "+"; first = first.left) parts.push(first.right);
        if (first === node) return UNKNOWN;
        // Only after a string is a number sure to be joined, and not added.
        return join([first, ...parts.reverse()], (part) => (part === first ? this.text(part, depth) : this.printed(part, depth)));
      }
      case "NewExpression": {
        if (!node.arguments.length || this.apis.of(node.callee) !== "URL") return UNKNOWN;
        const [input, base] = node.arguments.map((each) => this.text(each, depth));
        return toUrl(input, base);
      }
      case "CallExpression":
        return this.#evaluateCall(node, depth);
      case "MemberExpression": {
        const key = keyOf(node.property, node.computed);
        const url = key === "href" || key === "origin" ? this.text(node.object, depth) : UNKNOWN;
        if (url.isUrl) return key === "href" ? { ...url, isUrl: false } : originOf(url);
        const member = this.#memberOf(node, depth);
        if (member) return this.text(member, depth);
        break;
      }
      case "Identifier": {
        const [changed, value] = [this.#scopes.bindingOf(node)?.changed, this.#valueOf(node)];
        const url = changed && value ? this.text(value, depth) : UNKNOWN;
        if (url.isUrl) return afterChanges(url, changed!);
      }
    }
    const given = givenString(this.apis.of(node), this.#file);
    return given === undefined ? UNKNOWN : whole(given);
  }

  /** `CONFIG.api.url`, of an object that is written out. */
  #memberOf({ object, property, computed }: MemberExpression, depth: number): Value | null | undefined {
    const key = keyOf(property, computed);
    if (key === undefined || depth > DEEPEST || this.#scopes.isKeyChanged(key)) return undefined;
    const holder = this.follow(object);
    return this.option(holder.type === "MemberExpression" ? (this.#memberOf(holder, depth + 1) ?? undefined) : holder, key);
  }

  #evaluateCall({ callee, arguments: args }: CallExpression, depth: number): Text {
    if (callee.type === "MemberExpression" && !args.length && keyOf(callee.property, callee.computed) === "toString") {
      return this.printed(callee.object, depth);
    }
    const api = this.apis.of(callee);
    if (api === "String" && args.length) return this.printed(args[0], depth);
    const pure = PURE_FUNCTIONS.get(api);
    const texts = pure ? args.map((each) => this.text(each, depth)) : [];
    if (!pure || !texts.every(({ isWhole }) => isWhole)) return UNKNOWN;
    const usesFolder = api === "node:process.cwd" || (api === "node:path.resolve" && !texts.some(({ known }) => known.startsWith("/")));
    try {
      return usesFolder && this.changesFolder ? UNKNOWN : whole(pure(...texts.map(({ known }) => known)));
    } catch {
      return UNKNOWN; // a run throws here too
    }
  }

  #soleArgument(node: Value): Value | undefined {
    return node.type === "Parameter" ? this.#inPlace.get(node.of as AnyNode)?.args[node.index] : undefined;
  }

  #chooseElement(loop: Element, depth: number): Value | undefined {
    const array = this.#isAlwaysReachedIn(loop) ? this.follow(loop.array, depth + 1) : undefined;
    if (array?.type !== "ArrayExpression" || !array.elements.length) return undefined;
    return array.elements[this.#case.choose(loop, array.elements.length)] ?? undefined;
  }

  #chooseArgument({ of, index }: Parameter): Value | undefined {
    const callers = this.#callers.get(of as AnyNode);
    if (!this.#isAlwaysReachedIn(of) || !callers) return undefined;
    // A function that has a name may also be called in ways that we do not see.
    const caller = callers[this.#case.choose(of, callers.length + (this.#inPlace.has(of as AnyNode) ? 0 : 1))];
    if (!caller) return undefined;
    if (!this.#case.calls.includes(caller.node)) this.#case.calls.push(caller.node);
    return argumentFor(of, index, caller);
  }

  /** A condition may keep some of the elements or arguments from getting to the call. */
  #isAlwaysReachedIn(span: Span): boolean {
    this.#choicesMet++;
    const call = this.#case.calls.find(({ start, end }) => span.start <= start && end <= span.end);
    return call !== undefined && this.#flow.isStraight(span.start, call.start);
  }
}

function argumentFor({ params }: FunctionNode, index: number, { args }: Call): Value | undefined {
  if (args.slice(0, index + 1).some(({ type }) => type === "SpreadElement")) return undefined;
  if (index > 0 && args[0]?.type === "Element") return undefined; // `map` passes an index too
  const parameter = params[index];
  return args[index] ?? (parameter.type === "AssignmentPattern" ? parameter.right : UNDEFINED);
}
