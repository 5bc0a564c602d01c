// A run that prints its own values: one for each record of stdin, one for all of it, or just its own.

import { failureContext } from "../core/failure.ts";
import { call } from "../core/ops.ts";
import { NotJson, printedValueToJson } from "../core/value.ts";
import type { Entry, OnFinished } from "../node/modules/entry.ts";
import type { Pipeline } from "../node/run.ts";
import { writeText } from "../node/stdio.ts";
import { endWithFailure } from "../node/uncaught.ts";
import { CsvReader } from "./csv.ts";
import { type Handler, loadHandler } from "./handler.ts";
import { batchesOfStdin } from "./input.ts";
import { JsonReader } from "./json.ts";
import { LineReader, TextReader } from "./lines.ts";
import { formatterFor } from "./printer.ts";
import { BadRecord } from "./reader.ts";

const READERS = { json: JsonReader, line: LineReader, csv: CsvReader, text: TextReader };
type Format = keyof typeof READERS;

export function openPipeline(): Pipeline {
  const { each, slurp, prints, keeps_value: keepsValue, ...style } = call("process.pipeline")!;
  const format = prints ? formatterFor(style) : undefined;
  const pipeline: Pipeline = {
    conclude(value) {
      if (!format || value === undefined) return undefined;
      const text = format(value);
      call("stdio.end_line");
      writeText(1, text);
      return keepsValue ? printedValueToJson(value) : undefined;
    },
  };
  if (each) pipeline.start = startWith((handler) => handleEach(handler, each, format, pipeline));
  if (slurp) pipeline.start = startWith(async (handler) => handler(await readAll(slurp), 0));
  return pipeline;
}

/** No listener for uncaught errors is asked, since one that took an error would make half a run look whole. */
function startWith(work: (handler: Handler) => Promise<unknown>) {
  return (entry: Entry, onFinished: OnFinished) => loadHandler(entry, (handler) => onFinished(() => work(handler).catch(fail)));
}

function fail(error: unknown): never {
  if (error instanceof BadRecord) endWithFailure(error, "ERR_BAD_RECORD");
  endWithFailure(error, error instanceof NotJson ? "ERR_RESULT_NOT_JSON" : undefined);
}

async function handleEach(handler: Handler, kind: Format, format: ((value: unknown) => string) | undefined, pipeline: Pipeline) {
  let index = 0;
  for await (const { records, lineOf } of batchesOfStdin(new READERS[kind]())) {
    const count = records.length;
    let at = 0;
    const record = () => `the record on line ${lineOf(at)} of stdin`;
    pipeline.describeWait = () => `The promise for ${record()}`;
    try {
      for (; at < count; at++) {
        let value = handler(records[at], index++);
        if (value === undefined) continue;
        if (typeof value?.then === "function" && (value = await value) === undefined) continue;
        if (format) writeText(1, format(value));
      }
    } catch (error) {
      failureContext.suffix = ` (for ${record()})`;
      throw error;
    }
  }
}

async function readAll(kind: Format): Promise<unknown> {
  const all: unknown[] = [];
  for await (const { records } of batchesOfStdin(new READERS[kind]())) {
    for (let i = 0; i < records.length; i++) all.push(records[i]);
  }
  return all.length === 1 && (kind === "json" || kind === "text") ? all[0] : all;
}
