// One run: start the snippet, turn the event loop until it is dry, and report.

import { installCollections } from "../core/functions.ts";
import { indexOfText, sliceText } from "../core/intrinsics.ts";
import { native } from "../core/native.ts";
import { call } from "../core/ops.ts";
import { phase } from "../core/phase.ts";
import { NotJson, valueToJson } from "../core/value.ts";
import { knowEnvIsEmpty } from "./env.ts";
import { loop, runEventLoop } from "./event-loop.ts";
import { process } from "./loader.ts";
import { isValueDropped } from "./modules/dropped-calls.ts";
import { startEntry } from "./modules/entry.ts";
import { announceExit, entry } from "./process.ts";
import { startCall } from "./session.ts";
import { runCallback } from "./ticks.ts";
import { failRun, reportUncaught } from "./uncaught.ts";

interface Outcome {
  waitingFor: string | undefined;
  value?: unknown;
}

/** How guest/records/ changes a run that prints its own values. */
export interface Pipeline {
  start?: typeof startEntry;
  describeWait?(): string;
  /** Print the run's value, and give its JSON if the result is to have it too. */
  conclude(value: unknown): string | undefined;
}

/** The snapshot for tests has its own `start`. */
export const runner = { start: startEntry } as {
  start: typeof startEntry;
  beforeFinish?(): void;
  openPipeline(): Pipeline;
};

export function run(): void {
  phase.isRunning = true;
  const request = call("process.start");
  if (request === "check") return native.hooks.check();
  if (request === "precompile") return native.hooks.precompile();
  const fields = splitFields(request, 8);
  const { 0: valueMode, 1: isEval, 2: isPipeline, 3: collections, 4: variableCount, 5: format, 6: path, 7: code } = fields;
  if (variableCount === "0") knowEnvIsEmpty();
  if (collections) installCollections(collections, isValueDropped);
  entry.path = path;

  const outcome: Outcome = { waitingFor: "A top-level await" };
  const pipeline = isPipeline ? runner.openPipeline() : undefined;
  const start: (...args: Parameters<typeof startEntry>) => void | (() => void) =
    format === "call" ? startCall : (pipeline?.start ?? runner.start);
  const isValueOptional = valueMode === "last_expression_if_json";
  const keepsLastExpression = isValueOptional || valueMode === "last_expression";
  const endCall = start({ path, code, format, keepsLastExpression, isEval: isEval !== "" }, (readValue) => {
    outcome.waitingFor = undefined;
    if (valueMode !== "none" && readValue) takeValue(readValue(), outcome);
  });
  runEventLoop();
  if (outcome.waitingFor && !loop.isStopped) {
    const waitingFor = pipeline?.describeWait?.() ?? outcome.waitingFor;
    failRun(new Error(`${waitingFor} can never settle: nothing is left to wait for`), "ERR_UNSETTLED");
  }
  const json = loop.isStopped && endCall ? null : toJson(outcome.value, isValueOptional, pipeline?.conclude);
  if (typeof endCall === "function") {
    runCallback(() => {}); // a `toJSON` may have queued work, which must not wait for the next call
    endCall();
    call("process.finish", process.exitCode ?? 0, json);
  } else {
    runCallback(announceExit);
    runner.beforeFinish?.();
    call("process.finish", announceExit(), json);
  }
}

function takeValue(value: unknown, outcome: Outcome): void {
  if (typeof value === "object" && value !== null) void awaitValue(value, outcome);
  else outcome.value = value;
}

async function awaitValue(value: object, outcome: Outcome): Promise<void> {
  outcome.waitingFor = "The promise that is the snippet's value";
  try {
    outcome.value = await value;
  } catch (error) {
    reportUncaught(error, true);
  }
  outcome.waitingFor = undefined;
}

function toJson(value: unknown, isOptional: boolean, convert = valueToJson): string | null {
  try {
    return convert(value) ?? null;
  } catch (error) {
    if (isOptional && error instanceof NotJson) return null;
    failRun(error, error instanceof NotJson ? "ERR_RESULT_NOT_JSON" : undefined);
    return null;
  }
}

/** The last field keeps any further separators. */
export function splitFields(text: string, count: number): string[] {
  const fields: string[] = [];
  let start = 0;
  while (fields.length < count - 1) {
    const end = indexOfText(text, "\0", start);
    fields[fields.length] = sliceText(text, start, end);
    start = end + 1;
  }
  fields[fields.length] = sliceText(text, start);
  return fields;
}
