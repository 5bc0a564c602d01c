// `readFile` and `writeFile` as one op each, where Node opens, loops and closes.
//
// The host then replaces the old content in one step, and a thousand reads at once hold no descriptor.

import { viewBytes } from "../../core/bytes.ts";
import { requireBuiltin } from "../loader.ts";
import { contents, openDraft, publish, readWhole, writeWhole } from "./contents.ts";
import { FSReqCallback, inAllForms, kUsePromises, type Path } from "./requests.ts";

type Request = FSReqCallback | typeof kUsePromises | undefined;
/** Checks a call's arguments and gives its work, or nothing if the call is left to Node's own function. */
type Prepare = (...args: any[]) => ((request: Request) => unknown) | undefined;

const fs = requireBuiltin("fs");
const { exports: promises, FileHandle } = requireBuiltin("internal/fs/promises");
const { Buffer } = requireBuiltin("buffer");
const { isURL } = requireBuiltin("internal/url");
const { getOptions, getValidatedPath, stringToFlags } = requireBuiltin("internal/fs/utils");
const { parseFileMode } = requireBuiltin("internal/validators");

const open = inAllForms(3, openDraft);
const write = inAllForms(4, writeWhole);
const read = inAllForms(3, (path, flags, encoding) => {
  const content = Buffer.from(readWhole(path, flags).buffer);
  return encoding ? content.toString(encoding) : content;
});

const isPath = (path: unknown) => typeof path === "string" || path instanceof Uint8Array || isURL(path);

const prepareRead: Prepare = (path, given) => {
  if (!isPath(path)) return undefined;
  const { flag, encoding, signal, buffer } = getOptions(given, { flag: "r" });
  if (signal || buffer !== undefined || encoding === "buffer") return undefined;
  return (request) => read(getValidatedPath(path), stringToFlags(flag), encoding, request);
};

const prepareWrite = (defaultFlag: string): Prepare => (path, data, given) => {
  if (!isPath(path) || (typeof data !== "string" && !ArrayBuffer.isView(data))) return undefined;
  const { flag, encoding, mode, signal, flush } = getOptions(given, {});
  if (signal?.aborted || typeof (flush ?? false) !== "boolean") return undefined;
  const bytes = typeof data === "string" ? Buffer.from(data, encoding || "utf8") : viewBytes(data);
  const flags = stringToFlags(flag || defaultFlag);
  return (request) => write(getValidatedPath(path), bytes, flags, parseFileMode(mode, "mode", 0o666), request);
};

function replace(holder: any, name: string, wrap: (original: any) => object): void {
  const { length } = holder[name];
  holder[name] = Object.defineProperties(wrap(holder[name]), { name: { value: name }, length: { value: length } });
}

function replaceAllForms(name: string, prepare: Prepare): void {
  replace(fs, `${name}Sync`, (original) => (...args: unknown[]) => {
    const work = prepare(...args);
    return work ? work(undefined) : original(...args);
  });
  replace(fs, name, (original) => (...args: any[]) => {
    const callback = args.at(-1);
    const work = typeof callback === "function" && prepare(...args.slice(0, -1));
    if (!work) return original(...args);
    const request = new FSReqCallback();
    request.oncomplete = (...outcome) => callback(...outcome);
    work(request);
  });
  replace(promises, name, (original) => async (...args: unknown[]) => {
    const work = prepare(...args);
    return await (work ? work(kUsePromises) : original(...args));
  });
}

// Only the promise form takes an iterable or a stream, which may be larger than the VM's memory.
replace(promises, "writeFile", (original) => async (path: Path, data: any, given: unknown) => {
  const { flag, mode, signal } = getOptions(given, {});
  const isIterable = typeof data === "object" && (data?.[Symbol.iterator] || data?.[Symbol.asyncIterator]);
  if (!isPath(path) || !isIterable || signal?.aborted) return await original(path, data, given);
  const [validated, flags] = [getValidatedPath(path), stringToFlags(flag || "w")];
  const fd = await open(validated, flags, parseFileMode(mode, "mode", 0o666), kUsePromises);
  const handle = new FileHandle(new contents.FileHandle(fd as number));
  try {
    await original(handle, data, given);
    publish(handle.fd, validated);
  } finally {
    await handle.close();
  }
});
replaceAllForms("readFile", prepareRead);
replaceAllForms("writeFile", prepareWrite("w"));
replaceAllForms("appendFile", prepareWrite("a"));
