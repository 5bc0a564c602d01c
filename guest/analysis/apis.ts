// The global or the built-in that an expression stands for, under whatever name: `fetch`, `node:https.get`.

import type { AnyNode, CallExpression } from "acorn";
import { builtinId } from "../node/modules/builtins.ts";
import { type Binding, keyOf, type Scopes, type Value } from "./scopes.ts";

/** Of constants that are made of constants, and members of members. */
export const DEEPEST = 64;

const GLOBAL_OBJECT = /^(?:globalThis|global|self|window)$/;
const OWN_FILE = /^(?:import\.meta\.(?:url|filename)|__filename)$/;
/** What esbuild, TypeScript and Babel wrap a `require` in. */
const INTEROP = /^_+(?:toESM|import(?:Default|Star)|interopRequire(?:Default|Wildcard))$/;
const ALIASES = new Map([
  ["process", "node:process"],
  ["node:fs.promises", "node:fs/promises"],
  ["node:path.posix", "node:path"],
  ["node:path/posix", "node:path"],
  ["node:url.URL", "URL"],
]);

interface Context {
  string(node: Value): string | undefined;
  /** What a callback that is written in place is given. */
  soleArgument(node: Value): Value | undefined;
}

export class Apis {
  readonly #scopes: Scopes;
  readonly #context: Context;
  #replaced: Set<string | undefined> | undefined;

  constructor(scopes: Scopes, context: Context) {
    this.#scopes = scopes;
    this.#context = context;
  }

  /** A `require` that was made for some other file is `foreign require`. */
  of(node: Value, depth = 0): string | undefined {
    if (depth++ > DEEPEST) return undefined;
    switch (node.type) {
      case "Identifier": {
        const binding = this.#scopes.bindingOf(node);
        return binding ? this.#ofBinding(binding, depth) : canonical(node.name);
      }
      case "MemberExpression":
        return memberOf(this.of(node.object, depth), keyOf(node.property, node.computed));
      case "MetaProperty":
        return `${node.meta.name}.${node.property.name}`;
      case "ChainExpression":
        return this.of(node.expression, depth);
      case "LogicalExpression": // `globalThis.fetch ?? fallback`, and `isNode && require("fs")`
        return this.of(node.operator === "&&" ? node.right : node.left, depth);
      case "ConditionalExpression": {
        // `isSecure ? https : http`, and `isNode ? require("fs") : null`
        const api = this.of(node.consequent, depth);
        return api?.startsWith("node:http") || node.alternate.type === "Literal" ? api : undefined;
      }
      case "SequenceExpression":
        return this.of(node.expressions[node.expressions.length - 1], depth);
      case "AwaitExpression":
        return node.argument.type === "ImportExpression" ? this.#moduleAt(node.argument.source) : this.of(node.argument, depth);
      case "CallExpression":
        return node.arguments.length ? this.#ofResult(node, depth) : undefined;
      case "Parameter": {
        const argument = this.#context.soleArgument(node);
        return argument && this.of(argument, depth);
      }
    }
    return undefined;
  }

  /** Whether the program puts something of its own there, as a polyfill or a mock does. */
  isReplaced(api: string): boolean {
    this.#replaced ??= new Set(this.#scopes.assignedMembers.map((member) => this.of(member)));
    const holder = api.split(".")[0];
    return this.#replaced.has(api) || this.#replaced.has(holder) || this.#scopes.isGlobalAssigned(holder);
  }

  #ofBinding({ value, module, path, isReassigned }: Binding, depth: number): string | undefined {
    const api = path?.reduce(memberOf, value ? this.of(value, depth) : moduleOf(module));
    // A variable that was given a module or a `require` is hardly ever set to anything but a fallback.
    return !isReassigned || /^node:[^.]*$|require$/.test(api ?? "") ? api : undefined;
  }

  #ofResult({ callee, arguments: args }: CallExpression, depth: number): string | undefined {
    const isMember = callee.type === "MemberExpression";
    const name = isMember ? keyOf(callee.property, callee.computed) : keyOf(callee, false);
    if (isMember && name === "bind") return args.length === 1 ? this.of(callee.object, depth) : undefined;
    if (name && INTEROP.test(name)) return this.of(args[0], depth);
    switch (this.of(callee, depth)) {
      case "require":
      case "foreign require":
      case "module.require":
      case "node:process.getBuiltinModule":
        return this.#moduleAt(args[0]);
      case "node:module.createRequire":
        return OWN_FILE.test(this.of(args[0], depth) ?? "") ? "require" : "foreign require";
      case "node:util.promisify":
        return this.of(args[0], depth);
    }
    return undefined;
  }

  #moduleAt(specifier: AnyNode): string | undefined {
    return moduleOf(this.#context.string(specifier));
  }
}

function moduleOf(specifier: string | undefined): string | undefined {
  const id = specifier && builtinId(specifier);
  return id ? canonical(`node:${id}`) : undefined;
}

function memberOf(api: string | undefined, key: string | undefined): string | undefined {
  if (api === undefined || key === undefined) return undefined;
  if (GLOBAL_OBJECT.test(api)) return canonical(key);
  return key === "default" && api.startsWith("node:") ? api : canonical(`${api}.${key}`);
}

function canonical(api: string): string {
  return ALIASES.get(api) ?? api;
}
