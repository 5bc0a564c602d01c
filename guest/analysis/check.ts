// The guest's part of `check`: parse a source without running it, and put its imports and URLs to the host.

import type { AnyNode } from "acorn";
import { CompileFlags } from "../core/native.ts";
import { call } from "../core/ops.ts";
import { framesOf } from "../core/stack.ts";
import { compile } from "../node/modules/files.ts";
import { visitNodes } from "../node/modules/parser.ts";
import { tell } from "./host.ts";
import { checkImports } from "./imports.ts";
import { checkRequests } from "./requests.ts";
import { Scopes } from "./scopes.ts";
import { type Call, Values } from "./values.ts";

/** Code with none of these, not even as an escaped name, neither imports nor sends. Data files end here. */
const WORTH_READING = /import|export[^s]|require|fetch|URL|Request|getBuiltinModule|\\u/;
const BAD_REGEXP = "Invalid regular expression: ";

export function checkSource(): void {
  const [path, format, isTestFile] = tell("check.entry");
  const code = call("module.code", path)!;
  let isModule: boolean;
  try {
    // The engine parses it as a run would, so that the two cannot disagree.
    isModule = compile(code, path, format, CompileFlags.mayReturn).kind === "module";
  } catch (error) {
    return reportSyntaxError(error as Error, path, code, format);
  }
  if (WORTH_READING.test(code)) analyse(code, path, isModule, isTestFile);
}

function analyse(code: string, path: string, isModule: boolean, isTestFile: boolean): void {
  const scopes = new Scopes();
  const sources: AnyNode[] = [];
  const calls: Call[] = [];
  try {
    visitNodes(code, isModule, (node, isStrict) => {
      scopes.add(node, isStrict);
      if (node.type === "CallExpression" || node.type === "NewExpression") {
        if (node.arguments.length) calls.push(node);
      } else if ("source" in node && node.source) {
        sources.push(node.source);
      }
    });
  } catch (error: any) {
    if (!(error instanceof SyntaxError)) throw error;
    const reason = error.message.replace(/ \(\d+:\d+\)$/, "");
    const message = `No import or URL in this file was checked, since its analysis stopped here: ${reason}`;
    return tell("check.finding", (error as any).pos, "ERR_UNSUPPORTED", message);
  }
  const values = new Values(scopes);
  checkImports(sources, calls, values, path, isTestFile);
  checkRequests(calls, values);
}

function reportSyntaxError(error: Error, path: string, code: string, format: string): void {
  const frame = framesOf(error).find(([, file]) => file === path);
  if (frame) tell("check.syntax_error", error.message, frame[2], frame[3]);
  else tell("check.finding", findQuotedRegExp(error.message, code, format), "ERR_SYNTAX", error.message);
}

/** The engine gives no position for a bad regular expression, but it quotes it. */
function findQuotedRegExp(message: string, code: string, format: string): number {
  let offset: number | undefined;
  const visit = (node: AnyNode) => {
    if (node.type === "Literal" && message.startsWith(`${BAD_REGEXP}${node.raw}: `)) offset ??= node.start;
  };
  try {
    if (message.startsWith(BAD_REGEXP)) visitNodes(code, format !== "commonjs", visit);
  } catch {
    // A later error does not matter.
  }
  return offset ?? 0;
}
