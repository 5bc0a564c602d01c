// Reading code that the engine has accepted, with the acorn that Node's library ships.

import type { AnyNode, Options } from "acorn";
import { requireBuiltin } from "../loader.ts";

const { keywordTypes, Parser, tokTypes } = requireBuiltin("internal/deps/acorn/acorn/dist/acorn");

export type Visitor = (node: AnyNode, isStrict: boolean) => void;

/**
 * Show `visit` each node but names as it is completed, so children come before their parent. A block holds none of its
 * statements, and memory grows only with what `visit` keeps. Throws a SyntaxError with a `pos` where acorn gives up.
 */
export function visitNodes(code: string, isModule: boolean, visit: Visitor): void {
  const sourceType = isModule ? "module" : "commonjs";
  new Reader({ ecmaVersion: "latest", sourceType, allowReturnOutsideFunction: true }, code, visit).parse();
}

const KEYWORDS = new Map(Object.entries(keywordTypes));
const { name, num, string, dot, questionDot, bracketL, parenL, backQuote } = tokTypes;
/** Unless an escape or a letter beyond ASCII continues it. */
const PLAIN_WORD = /[\w$]+(?![\w$\\\x80-\uffff])/y;

/** Shortcuts past acorn's longest chains of calls, which cost much in an interpreter. They change no result. */
class QuickParser extends (Parser as new (options: Options, code: string) => any) {
  readWord(): void {
    PLAIN_WORD.lastIndex = this.pos;
    if (!PLAIN_WORD.test(this.input)) return super.readWord();
    const word = this.input.slice(this.pos, (this.pos = PLAIN_WORD.lastIndex));
    this.containsEsc = false;
    this.finishToken(KEYWORDS.get(word) ?? name, word);
  }

  /** One token, and then the end of the expression. */
  parseMaybeAssign(isInFor: unknown, errors: unknown, afterLeft: unknown): AnyNode {
    const { type, value } = this;
    if ((type === name || type === num || type === string) && ",;)]}".includes(this.input[this.end])) {
      if (type !== name) return this.parseLiteral(value);
      if (value !== "yield") return this.parseIdent();
    }
    return super.parseMaybeAssign(isInFor, errors, afterLeft);
  }

  parseSubscripts(base: AnyNode, start: number, place: unknown, noCalls: unknown, isInFor: unknown): AnyNode {
    const { type } = this;
    const continues = type === dot || type === parenL || type === bracketL || type === questionDot || type === backQuote;
    return continues ? super.parseSubscripts(base, start, place, noCalls, isInFor) : base;
  }
}

const FORGOTTEN = Object.freeze({ type: "EmptyStatement" });

class Reader extends QuickParser {
  readonly #visit: Visitor;
  #lastOperation: AnyNode | undefined;

  constructor(options: Options, code: string, visit: Visitor) {
    super(options, code);
    this.#visit = visit;
  }

  finishNode(node: AnyNode, type: AnyNode["type"]): AnyNode {
    node.type = type;
    node.end = this.lastTokEnd;
    if (type !== "Identifier") this.#visit(node, this.strict);
    return node;
  }

  parseStatement(context: unknown, isTopLevel: unknown, exports: unknown): object {
    const statement = super.parseStatement(context, isTopLevel, exports);
    return context === "if" ? statement : FORGOTTEN;
  }

  parseExportDeclaration(): AnyNode {
    return super.parseStatement(null); // its caller looks inside
  }

  // acorn reads `a + b + c` by calling itself on each sum, which a long chain would overflow. Here it loops.
  parseExprOp(left: AnyNode, start: number, place: unknown, precedence: number, isInFor: unknown): AnyNode {
    if (this.type.binop === null || left === this.#lastOperation) return left;
    for (;;) {
      this.#lastOperation = undefined;
      const longer = super.parseExprOp(left, start, place, precedence, isInFor);
      if (longer === left) return left;
      left = longer;
    }
  }

  buildBinary(...parts: unknown[]): AnyNode {
    const node = super.buildBinary(...parts);
    return node.operator === "**" ? node : (this.#lastOperation = node); // a power is read before that loop
  }

  // The engine is the judge of what is valid. Some of these checks also take quadratic time.
  raiseRecoverable(): void {}
  checkExpressionErrors(): void {}
  checkLValSimple(): void {}
  checkLValPattern(): void {}
  checkLocalExport(): void {}
  checkUnreserved(): void {}
  declareName(): void {}
  validateRegExpFlags(): void {}
  validateRegExpPattern(): void {}
}

// acorn compiles its tables of keywords on first use, which is now and not in each run.
for (const isModule of [true, false]) visitNodes("", isModule, () => {});
