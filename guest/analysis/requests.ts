// Finds the URL and the method of each request, for the host to put to the network policy.

import type { AnyNode } from "acorn";
import { requireBuiltin } from "../node/loader.ts";
import { tell } from "./host.ts";
import { keyOf } from "./scopes.ts";
import { type Call, DEEPEST, type Values } from "./values.ts";

const { URL } = requireBuiltin("url");

type Role = "sender" | "Request" | "URL";

const ROLES = new Map<string | undefined, Role>([
  ["fetch", "sender"],
  ["node:http.get", "sender"],
  ["node:http.request", "sender"],
  ["node:https.get", "sender"],
  ["node:https.request", "sender"],
  ["Request", "Request"],
  ["URL", "URL"],
  ["node:url.URL", "URL"],
]);
const HTTP = /^\s*https?:/i;

/** Undefined is what only a run can tell. */
interface Target {
  url?: string;
  method?: string;
}

export function checkRequests(calls: Call[], values: Values): void {
  const targets = new Targets(values);
  const byRole = Map.groupBy(calls, (call) => targets.roleOf(call));
  // Senders first, as they know the method. A `URL` alone could be sent with any.
  for (const role of ["sender", "Request", "URL"] as const) {
    for (const call of byRole.get(role) ?? []) {
      if (targets.used.has(call)) continue;
      const { url, method } = targets.of(call, 0);
      tell("check.request", call.arguments[0].start, url ?? null, method ?? null, role === "sender");
    }
  }
}

class Targets {
  /** The constructors that are part of another request, which speaks for them. */
  readonly used = new Map<Call, Target>();
  readonly #values: Values;

  constructor(values: Values) {
    this.#values = values;
  }

  roleOf(call: Call): Role | undefined {
    return call.arguments.length ? ROLES.get(this.#values.api(call.callee)) : undefined;
  }

  of(call: Call, depth: number): Target {
    const [first, second] = call.arguments;
    const { url, method } = this.#ofResource(first, depth);
    if (this.roleOf(call) !== "URL") return { url, method: second ? this.#methodIn(second, method) : method };
    if (url === undefined || !second) return { url };
    const base = this.#ofResource(second, depth).url;
    return { url: (base && URL.parse(url, base)?.href) || (HTTP.test(url) ? url : undefined) };
  }

  #ofResource(expression: AnyNode, depth: number): Target {
    const node = this.#values.follow(withoutHref(this.#values.follow(expression)));
    if (node.type !== "NewExpression") return { url: this.#values.string(expression), method: "GET" };
    const role = this.roleOf(node);
    if (depth > DEEPEST || (role !== "URL" && role !== "Request")) return { method: "GET" };
    if (!this.used.has(node)) {
      this.used.set(node, {}); // a constant may be defined by itself
      this.used.set(node, this.of(node, depth + 1));
    }
    const { url, method } = this.used.get(node)!;
    return { url, method: role === "URL" ? "GET" : method };
  }

  #methodIn(expression: AnyNode, method: string | undefined): string | undefined {
    const options = this.#values.follow(expression);
    if (options.type.endsWith("FunctionExpression") || this.#isUndefined(options)) return method;
    if (options.type !== "ObjectExpression") return undefined;
    for (const member of options.properties) {
      const key = member.type === "Property" ? keyOf(member.key, member.computed) : undefined;
      if (key === undefined) method = undefined;
      else if (key === "method" && member.type === "Property") method = this.#values.string(member.value);
    }
    return method;
  }

  /** The compiler writes it as `void 0`. */
  #isUndefined(node: AnyNode): boolean {
    return node.type === "UnaryExpression" ? node.operator === "void" : this.#values.api(node) === "undefined";
  }
}

/** `url.href` and `url.toString()` name the same URL as `url`. */
function withoutHref(node: AnyNode): AnyNode {
  const [member, name] = node.type === "CallExpression" ? [node.callee, "toString"] : [node, "href"];
  return member.type === "MemberExpression" && keyOf(member.property, member.computed) === name ? member.object : node;
}
