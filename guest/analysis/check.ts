// The guest's part of `check`: parse a source without running it, and put what it would reach for to the host.

import type { AnyNode } from "acorn";
import { CompileFlags } from "../core/native.ts";
import { call } from "../core/ops.ts";
import { framesOf } from "../core/stack.ts";
import { compile } from "../node/modules/files.ts";
import { visitNodes } from "../node/modules/parser.ts";
import { type Call, readCall } from "./calls.ts";
import { Flow } from "./flow.ts";
import { placeOf, type Span, tell } from "./host.ts";
import { checkImports, type Import } from "./imports.ts";
import { checkMembers, globalsWithRefusals } from "./members.ts";
import { checkPaths } from "./paths.ts";
import { checkPrograms } from "./programs.ts";
import { checkRequests } from "./requests.ts";
import { Scopes } from "./scopes.ts";
import { Values } from "./values.ts";

const BAD_REGEXP = "Invalid regular expression: ";

/** Call it once every global is in place. */
export function createChecker(): () => void {
  // Code with none of these, not even as an escaped name, reaches for nothing. Data files end here.
  const worthReading = new RegExp(["import|export[^s]|require|fetch|process|\\\\u", ...globalsWithRefusals()].join("|"));
  return () => checkSource(worthReading);
}

function checkSource(worthReading: RegExp): void {
  const [path, format, isTestFile] = tell("check.entry");
  const code = call("module.code", path)!;
  let isModule: boolean;
  try {
    // The engine parses it as a run would, so that the two cannot disagree.
    isModule = compile(code, path, format, CompileFlags.mayReturn).kind === "module";
  } catch (error) {
    return reportSyntaxError(error as Error, path, code, format);
  }
  if (worthReading.test(code)) analyse(code, path, isModule, isTestFile);
}

function analyse(code: string, path: string, isModule: boolean, isTestFile: boolean): void {
  const scopes = new Scopes();
  const flow = new Flow();
  const imports: Import[] = [];
  const calls: Call[] = [];
  try {
    visitNodes(code, isModule, (node, isStrict) => {
      if (node.type === "Literal" || node.type === "MemberExpression") return; // most nodes are these
      scopes.add(node, isStrict);
      flow.add(node);
      if (node.type === "CallExpression" || node.type === "NewExpression") calls.push(readCall(node));
      else if ("source" in node && node.source) imports.push(node);
    });
  } catch (error: any) {
    if (!(error instanceof SyntaxError)) throw error;
    return tell("check.gave_up", (error as any).pos, error.message.replace(/ \(\d+:\d+\)$/, ""));
  }
  const values = new Values(path, scopes, flow, calls);
  checkRequests(values);
  checkPaths(values, flow.guards);
  checkPrograms(values);
  const reported = checkMembers(values, flow.guards);
  checkImports(imports, values, { path, code, isTestFile, caught: flow.caught, reported });
}

function reportSyntaxError(error: Error, path: string, code: string, format: string): void {
  const frame = framesOf(error).find(([, file]) => file === path);
  if (frame) tell("check.syntax_error", error.message, frame[2], frame[3]);
  else tell("check.finding", placeOf(findQuotedRegExp(error.message, code, format)), "ERR_SYNTAX", error.message);
}

/** The engine gives no position for a bad regular expression, but it quotes it. */
function findQuotedRegExp(message: string, code: string, format: string): Span {
  let found: Span | undefined;
  const visit = (node: AnyNode) => {
    if (node.type === "Literal" && message.startsWith(`${BAD_REGEXP}${node.raw}: `)) found ??= node;
  };
  try {
    if (message.startsWith(BAD_REGEXP)) visitNodes(code, format !== "commonjs", visit);
  } catch {
    // A later error does not matter.
  }
  return found ?? { start: 0, end: 0 };
}
