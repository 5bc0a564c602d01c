// What can be known of an expression without running it.

import type { AnyNode, CallExpression, MemberExpression, NewExpression } from "acorn";
import { builtinId } from "../node/modules/builtins.ts";
import { type Binding, keyOf, type Scopes } from "./scopes.ts";

export type Call = CallExpression | NewExpression;

/** Of constants that are made of constants, and members of members. */
export const DEEPEST = 64;
const LONGEST_STRING = 1 << 16;
const GLOBAL_OBJECT = /^(?:globalThis|global|self|window)$/;
const OWN_FILE = /^(?:import\.meta\.(?:url|filename)|__filename)$/;

export class Values {
  readonly #scopes: Scopes;
  /** Without it, constants that each use the one before twice would take exponential time. */
  readonly #strings = new Map<AnyNode, string | undefined>();

  constructor(scopes: Scopes) {
    this.#scopes = scopes;
  }

  /** The expression that a constant stands for. */
  follow(node: AnyNode): AnyNode {
    for (let depth = 0; depth < DEEPEST && node.type === "Identifier"; depth++) {
      const binding = this.#scopes.bindingOf(node);
      if (!binding?.isConstant || binding.path!.length || binding.isChanged) break;
      node = binding.value!;
    }
    return node;
  }

  /** The value of an expression that is made of string literals and constants alone. */
  string(expression: AnyNode, depth = 0): string | undefined {
    const node = this.follow(expression);
    if (node.type === "Literal") return typeof node.value === "string" ? bounded(node.value) : undefined;
    if (depth > DEEPEST || this.#strings.has(node)) return this.#strings.get(node);
    this.#strings.set(node, undefined); // a constant may be defined by itself
    let text: string | undefined;
    for (const part of partsOf(node)) {
      const more = typeof part === "string" ? part : this.string(part, depth + 1);
      text = more === undefined ? undefined : bounded((text ?? "") + more);
      if (text === undefined) break;
    }
    this.#strings.set(node, text);
    return text;
  }

  /**
   * The global or the built-in that an expression stands for, under whatever name: `fetch`, `node:https.get`.
   * A `require` that was made for some other file is `foreign require`.
   */
  api(node: AnyNode, depth = 0): string | undefined {
    if (depth++ > DEEPEST) return undefined;
    switch (node.type) {
      case "Identifier": {
        const binding = this.#scopes.bindingOf(node);
        return binding ? this.#apiOfBinding(binding, depth) : node.name;
      }
      case "MemberExpression":
        return memberOf(this.api(node.object, depth), keyOf(node.property, node.computed));
      case "MetaProperty":
        return `${node.meta.name}.${node.property.name}`;
      case "ChainExpression":
        return this.api(node.expression, depth);
      case "LogicalExpression": // `globalThis.fetch ?? fallback`
        return node.operator === "&&" ? undefined : this.api(node.left, depth);
      case "ConditionalExpression": {
        const api = this.api(node.consequent, depth);
        return api?.startsWith("node:http") ? api : undefined; // `isSecure ? https : http`
      }
      case "SequenceExpression":
        return this.api(node.expressions[node.expressions.length - 1], depth);
      case "AwaitExpression":
        return node.argument.type === "ImportExpression"
          ? moduleOf(this.string(node.argument.source))
          : this.api(node.argument, depth);
      case "CallExpression":
        if (node.arguments.length === 1 && isBind(node.callee)) return this.api(node.callee.object, depth);
        return node.arguments.length ? this.#apiOfCall(this.api(node.callee, depth), node.arguments[0], depth) : undefined;
    }
    return undefined;
  }

  #apiOfBinding({ value, module, path, isConstant }: Binding, depth: number): string | undefined {
    const api = path?.reduce(memberOf, value ? this.api(value, depth) : moduleOf(module));
    // A variable may be set again, though one that was given a module or a `require` hardly ever is.
    return isConstant || api?.startsWith("node:") || api?.endsWith("require") ? api : undefined;
  }

  #apiOfCall(callee: string | undefined, argument: AnyNode, depth: number): string | undefined {
    switch (callee) {
      case "require":
      case "foreign require":
      case "process.getBuiltinModule":
      case "node:process.getBuiltinModule":
        return moduleOf(this.string(argument));
      case "node:module.createRequire":
        return OWN_FILE.test(this.api(argument, depth) ?? "") ? "require" : "foreign require";
    }
    return undefined;
  }
}

/** What a template or a sum joins. Empty for anything else. */
function partsOf(node: AnyNode): (AnyNode | string)[] {
  if (node.type === "TemplateLiteral") {
    const { quasis, expressions } = node;
    return quasis.flatMap(({ value, tail }, index) => (tail ? [value.cooked!] : [value.cooked!, expressions[index]]));
  }
  const parts: AnyNode[] = [];
  for (; node.type === "BinaryExpression" && node.operator === "+"; node = node.left) parts.push(node.right);
  return parts.length ? [node, ...parts.reverse()] : [];
}

function isBind(callee: AnyNode): callee is MemberExpression {
  return callee.type === "MemberExpression" && keyOf(callee.property, callee.computed) === "bind";
}

function bounded(text: string): string | undefined {
  return text.length > LONGEST_STRING ? undefined : text;
}

function moduleOf(specifier: string | undefined): string | undefined {
  const id = specifier && builtinId(specifier);
  return id ? `node:${id}` : undefined;
}

function memberOf(api: string | undefined, key: string | undefined): string | undefined {
  if (api === undefined || key === undefined) return undefined;
  if (GLOBAL_OBJECT.test(api)) return key;
  return key === "default" && api.startsWith("node:") ? api : `${api}.${key}`;
}
