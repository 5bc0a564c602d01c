// Which declaration each name stands for. Nodes are added as the parser completes them, children first.

import type { AnyNode, Function as FunctionNode, Identifier, ImportDeclaration, VariableDeclaration } from "acorn";
import { nameOf } from "../node/modules/import-sites.ts";

export interface Binding {
  /** What a variable is first set to, or destructured from. */
  value?: AnyNode;
  /** The specifier that it is imported from. */
  module?: string;
  /** The members that lead to it from `value` or `module`. */
  path?: string[];
  isConstant?: boolean;
  /** Whether one of its members is assigned to, or deleted. */
  isChanged?: boolean;
}

interface Scope {
  start: number;
  end: number;
  names: Map<string, Binding>;
  parent?: Scope;
}

type Declaration = [start: number, name: string, binding: Binding];

export class Scopes {
  /** In the order of their ends. One that declares nothing is left out. */
  readonly #scopes: Scope[] = [];
  // These three wait for the scope that holds them to be completed.
  readonly #orphans: Scope[] = [];
  readonly #lexical: Declaration[] = [];
  readonly #hoisted: Declaration[] = [];
  readonly #changed: Identifier[] = [];

  /** Undefined for a global. Ask only once the whole program has been added. */
  bindingOf({ name, start }: Identifier): Binding | undefined {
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
      case "Literal":
      case "MemberExpression":
      case "CallExpression":
        return; // most nodes are these
      case "AssignmentExpression":
        return this.#noteChange(node.left);
      case "UnaryExpression":
        return node.operator === "delete" ? this.#noteChange(node.argument) : undefined;
      case "VariableDeclaration":
        return this.#addVariables(node);
      case "ImportDeclaration":
        return this.#addImports(node);
      case "BlockStatement":
      case "ForStatement":
      case "ForInStatement":
      case "ForOfStatement":
        return this.#close(node.start, node.end, this.#lexical);
      case "SwitchStatement":
        return this.#close(node.discriminant.end, node.end, this.#lexical);
      case "CatchClause":
        return this.#closeWith([node.param], node);
      case "ClassExpression":
        return this.#closeWith([node.id], node);
      case "ClassDeclaration":
        return declare(this.#lexical, node.id);
      case "StaticBlock":
        return this.#close(node.start, node.end, this.#lexical, this.#hoisted);
      case "ArrowFunctionExpression":
      case "FunctionExpression":
      case "FunctionDeclaration":
        return this.#addFunction(node as FunctionNode, isStrict);
      case "Program":
        this.#close(0, Infinity, this.#lexical, this.#hoisted);
        for (const name of this.#changed) (this.bindingOf(name) ?? {}).isChanged = true;
    }
  }

  #addVariables({ kind, declarations }: VariableDeclaration): void {
    for (const { id, init } of declarations) {
      const origin = init ? { value: init, path: [], isConstant: kind === "const" } : {};
      declare(kind === "var" ? this.#hoisted : this.#lexical, id, origin);
    }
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
    this.#close(node.body.start, node.end, this.#hoisted);
    this.#closeWith([isDeclaration ? null : node.id, ...node.params], node);
    if (!isDeclaration) return;
    declare(this.#lexical, node.id);
    if (!isStrict && !node.async && !node.generator) declare(this.#hoisted, node.id); // ECMA-262, B.3.2
  }

  #noteChange(target: AnyNode): void {
    if (target.type === "MemberExpression" && target.object.type === "Identifier") this.#changed.push(target.object);
  }

  #closeWith(patterns: (AnyNode | null | undefined)[], { start, end }: { start: number; end: number }): void {
    for (const pattern of patterns) declare(this.#lexical, pattern);
    this.#close(start, end, this.#lexical);
  }

  /** Make a scope of the waiting declarations that lie in it. */
  #close(start: number, end: number, ...waiting: Declaration[][]): void {
    let names: Scope["names"] | undefined;
    for (const declarations of waiting) {
      while (declarations.length && declarations[declarations.length - 1][0] >= start) {
        const [, name, binding] = declarations.pop()!;
        const later = (names ??= new Map()).get(name);
        if (!later || !(later.value ?? later.module)) names.set(name, binding); // `var a = 1; var a` keeps its value
      }
    }
    if (!names) return;
    const scope = { start, end, names };
    while (this.#orphans.length && this.#orphans[this.#orphans.length - 1].start >= start) this.#orphans.pop()!.parent = scope;
    this.#orphans.push(scope);
    this.#scopes.push(scope);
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

/** The name of a member, if it is spelled out. */
export function keyOf(key: AnyNode, isComputed: boolean): string | undefined {
  return key.type === "Literal" || (key.type === "Identifier" && !isComputed) ? nameOf(key) : undefined;
}
