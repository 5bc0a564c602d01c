// Which declaration each name stands for. Nodes are added as the parser completes them, children first.

import type { AnyNode, CallExpression, ForInStatement, ForOfStatement, Function as FunctionNode } from "acorn";
import type { ImportDeclaration, MemberExpression, VariableDeclaration } from "acorn";
import { nameOf } from "../node/modules/import-sites.ts";
import type { Span } from "./host.ts";

/** Each element of an array in turn. Its span is that of the loop. */
export interface Element extends Span {
  type: "Element";
  array: AnyNode;
}

/** What a caller passes. */
export interface Parameter {
  type: "Parameter";
  of: FunctionNode;
  index: number;
}

export type Value = AnyNode | Element | Parameter;

export interface Binding {
  /** What a variable is first set to, or destructured from. */
  value?: Value;
  /** The specifier that it is imported from. */
  module?: string;
  /** The members that lead to it from `value` or `module`. */
  path?: string[];
  /** Where a parameter is declared. */
  start?: number;
  /** Declared with no value, so that its first assignment gives it one. */
  isEmpty?: boolean;
  isConstant?: boolean;
  isReassigned?: boolean;
  /** The members that are assigned to or deleted, and the methods that change it. Undefined is a computed one. */
  changed?: Set<string | undefined>;
}

const MUTATORS = new Set<string | undefined>(["push", "pop", "shift", "unshift", "splice", "fill", "copyWithin"]);
/** As in `let fs; try { fs = require("fs") } catch {}`. To keep every assigned value would keep most of a file. */
const WORTH_KEEPING = new Set(["CallExpression", "NewExpression", "AwaitExpression", "MemberExpression"]);

interface Scope {
  start: number;
  end: number;
  names: Map<string, Binding>;
  parent?: Scope;
}

type Declaration = [start: number, name: string, binding: Binding];
type Assignment = [start: number, value: AnyNode | undefined];
type Change = [start: number, key: string | undefined];

export class Scopes {
  /** In the order of their ends. One that declares nothing is left out. */
  readonly #scopes: Scope[] = [];
  // These three wait for the scope that holds them to be completed.
  readonly #orphans: Scope[] = [];
  readonly #lexical: Declaration[] = [];
  readonly #hoisted: Declaration[] = [];
  /** By name, until that name is first asked about. */
  readonly #assignments = new Map<string, Assignment[]>();
  readonly #changes = new Map<string, Change[]>();
  readonly #assignedGlobals = new Set<string>();
  readonly #changedKeys = new Set<string | undefined>();
  /** Then any variable but a constant may be set again. */
  hasEval = false;
  /** Each member that is assigned to. */
  readonly assignedMembers: MemberExpression[] = [];

  /** Undefined for a global. Ask only once the whole program has been added. */
  bindingOf({ name, start }: { name: string; start: number }): Binding | undefined {
    if (this.#assignments.has(name) || this.#changes.has(name)) this.#settle(name);
    return this.#find(name, start);
  }

  /** Whether the program gives a global a value of its own. */
  isGlobalAssigned(name: string): boolean {
    this.#settle(name);
    return this.#assignedGlobals.has(name);
  }

  /** Whether any object's member of this name is assigned to, or has a member that is. The object may have other names. */
  isKeyChanged(key: string): boolean {
    return this.#changedKeys.has(key);
  }

  #settle(name: string): void {
    for (const [start, value] of this.#assignments.get(name) ?? []) {
      const binding = this.#find(name, start);
      if (!binding) this.#assignedGlobals.add(name);
      else if (binding.start === start) continue; // the parser reads `(a = 1) =>` as an assignment at first
      else if (binding.isEmpty && value) Object.assign(binding, { value, path: [], isEmpty: false });
      else binding.isReassigned = true;
    }
    for (const [start, key] of this.#changes.get(name) ?? []) {
      const binding = this.#find(name, start);
      if (binding) (binding.changed ??= new Set()).add(key);
    }
    this.#assignments.delete(name);
    this.#changes.delete(name);
  }

  #find(name: string, start: number): Binding | undefined {
    let [low, high] = [0, this.#scopes.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#scopes[middle].end > start) high = middle;
      else low = middle + 1;
    }
    // The first scope to end after the name either holds it, or lies in the innermost one that does.
    for (let scope: Scope | undefined = this.#scopes[low]; scope; scope = scope.parent) {
      if (scope.start <= start && scope.names.has(name)) return scope.names.get(name);
    }
    return undefined;
  }

  add(node: AnyNode, isStrict: boolean): void {
    switch (node.type) {
      case "CallExpression":
        return this.#noteCall(node);
      case "AssignmentExpression":
        return this.#noteAssignment(node.left, node.operator === "=" && WORTH_KEEPING.has(node.right.type) ? node.right : undefined);
      case "UpdateExpression":
        return this.#noteAssignment(node.argument);
      case "UnaryExpression":
        return node.operator === "delete" ? this.#noteAssignment(node.argument) : undefined;
      case "VariableDeclaration":
        return this.#addVariables(node);
      case "ImportDeclaration":
        return this.#addImports(node);
      case "BlockStatement":
      case "ForStatement":
        return void this.#close(node.start, node.end, this.#lexical);
      case "ForInStatement":
      case "ForOfStatement":
        return this.#addLoop(node);
      case "SwitchStatement":
        return void this.#close(node.discriminant.end, node.end, this.#lexical);
      case "CatchClause":
        return this.#closeWith([node.param], node);
      case "ClassExpression":
        return this.#closeWith([node.id], node);
      case "ClassDeclaration":
        return declare(this.#lexical, node.id);
      case "StaticBlock":
        return void this.#close(node.start, node.end, this.#lexical, this.#hoisted);
      case "ArrowFunctionExpression":
      case "FunctionExpression":
      case "FunctionDeclaration":
        return this.#addFunction(node as FunctionNode, isStrict);
      case "Program":
        this.#close(0, Infinity, this.#lexical, this.#hoisted);
    }
  }

  #addVariables({ kind, declarations }: VariableDeclaration): void {
    for (const { id, init } of declarations) {
      const origin = init ? { value: init, path: [], isConstant: kind === "const" } : { isEmpty: true };
      declare(kind === "var" ? this.#hoisted : this.#lexical, id, origin);
    }
  }

  #addLoop({ type, left, right, start, end }: ForInStatement | ForOfStatement): void {
    this.#close(start, end, this.#lexical);
    const target = left.type === "VariableDeclaration" ? left.declarations[0].id : left;
    const isOwn = type === "ForOfStatement" && left.type === "VariableDeclaration" && left.kind !== "var";
    if (!isOwn || target.type !== "Identifier") return this.#noteAssignment(target);
    const value: Element = { type: "Element", array: right, start, end };
    this.#scopes[this.#scopes.length - 1].names.set(target.name, { value, path: [] });
  }

  #addImports({ source, specifiers }: ImportDeclaration): void {
    for (const each of specifiers) {
      const path = each.type === "ImportSpecifier" ? [nameOf(each.imported)] : [];
      declare(this.#lexical, each.local, { module: `${source.value}`, path });
    }
  }

  /** The defaults of its parameters cannot see the variables of its body. */
  #addFunction(node: FunctionNode, isStrict: boolean): void {
    const isDeclaration = node.type === "FunctionDeclaration";
    const variables = this.#close(node.body.start, node.end, this.#hoisted);
    if (!isDeclaration) declare(this.#lexical, node.id);
    for (const [index, pattern] of node.params.entries()) {
      const target = pattern.type === "AssignmentPattern" ? pattern.left : pattern;
      declare(this.#lexical, target, { value: { type: "Parameter", of: node, index }, path: [], start: target.start });
      // A `var` of a parameter's name starts with the parameter's value.
      if (target.type === "Identifier" && variables?.has(target.name)) variables.get(target.name)!.isReassigned = true;
    }
    this.#close(node.start, node.end, this.#lexical);
    if (!isDeclaration) return;
    const binding = { value: node as AnyNode, path: [] };
    declare(this.#lexical, node.id, binding);
    if (!isStrict && !node.async && !node.generator) declare(this.#hoisted, node.id, binding); // ECMA-262, B.3.2
  }

  #noteCall({ callee, arguments: [first] }: CallExpression): void {
    if (callee.type === "Identifier" && callee.name === "eval") this.hasEval = true;
    if (callee.type !== "MemberExpression" || callee.object.type !== "Identifier") return;
    const key = keyOf(callee.property, callee.computed);
    if (MUTATORS.has(key)) this.#noteChange(callee.object, key);
    else if (key === "assign" && callee.object.name === "Object" && first) this.#noteChange(first, undefined);
  }

  #noteAssignment(target: AnyNode | null, value?: AnyNode): void {
    switch (target?.type) {
      case "Identifier":
        return append(this.#assignments, target.name, [target.start, value]);
      case "MemberExpression":
        this.assignedMembers.push(target);
        return this.#noteChange(target.object, keyOf(target.property, target.computed));
      case "AssignmentPattern":
        return this.#noteAssignment(target.left);
      case "RestElement":
        return this.#noteAssignment(target.argument);
      case "ArrayPattern":
        return target.elements.forEach((element) => this.#noteAssignment(element));
      case "ObjectPattern":
        return target.properties.forEach((member) => this.#noteAssignment(member.type === "Property" ? member.value : member));
    }
  }

  #noteChange(object: AnyNode, key: string | undefined): void {
    this.#changedKeys.add(key);
    if (object.type === "Identifier") append(this.#changes, object.name, [object.start, key]);
    else if (object.type === "MemberExpression") this.#changedKeys.add(keyOf(object.property, object.computed));
  }

  #closeWith(patterns: (AnyNode | null | undefined)[], { start, end }: Span): void {
    for (const pattern of patterns) declare(this.#lexical, pattern);
    this.#close(start, end, this.#lexical);
  }

  /** Make a scope of the waiting declarations that lie in it. */
  #close(start: number, end: number, ...waiting: Declaration[][]): Scope["names"] | undefined {
    let names: Scope["names"] | undefined;
    for (const declarations of waiting) {
      while (declarations.length && declarations[declarations.length - 1][0] >= start) {
        const [, name, binding] = declarations.pop()!;
        const later = (names ??= new Map()).get(name);
        if (!later || later.isEmpty) names.set(name, binding); // `var a = 1; var a` keeps its value
        else if (!binding.isEmpty && binding !== later) later.isReassigned = true;
      }
    }
    if (!names) return undefined;
    const scope = { start, end, names };
    while (this.#orphans.length && this.#orphans[this.#orphans.length - 1].start >= start) this.#orphans.pop()!.parent = scope;
    this.#orphans.push(scope);
    this.#scopes.push(scope);
    return names;
  }
}

/** Each name in `pattern`. Only a plain key of an object keeps the way to where its value comes from. */
function declare(declarations: Declaration[], pattern: AnyNode | null | undefined, origin: Binding = {}): void {
  switch (pattern?.type) {
    case "Identifier":
      return void declarations.push([pattern.start, pattern.name, origin]);
    case "AssignmentPattern":
      return declare(declarations, pattern.left);
    case "RestElement":
      return declare(declarations, pattern.argument);
    case "ArrayPattern":
      return pattern.elements.forEach((element) => declare(declarations, element));
    case "ObjectPattern":
      for (const member of pattern.properties) {
        const key = member.type === "Property" && origin.path ? keyOf(member.key, member.computed) : undefined;
        const inner = key === undefined ? {} : { ...origin, path: [...origin.path!, key] };
        declare(declarations, member.type === "Property" ? member.value : member, inner);
      }
  }
}

export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** The name of a member, if it is spelled out. */
export function keyOf(key: AnyNode, isComputed: boolean): string | undefined {
  return key.type === "Literal" || (key.type === "Identifier" && !isComputed) ? nameOf(key) : undefined;
}
