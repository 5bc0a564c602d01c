// Finds the paths that `node:fs` is given, for the host to put to the mounts.

import { requireBuiltin } from "../node/loader.ts";
import { type Call, spanOf } from "./calls.ts";
import { type Guard, withGuards } from "./flow.ts";
import { type PathUse, placeOf, tell } from "./host.ts";
import type { Value } from "./scopes.ts";
import type { Values } from "./values.ts";

const { constants } = requireBuiltin("fs");
const { stringToFlags } = requireBuiltin("internal/fs/utils");
const { fileURLToPath } = requireBuiltin("url");

const CHANGING_FLAGS = constants.O_WRONLY | constants.O_RDWR | constants.O_CREAT | constants.O_TRUNC;
const FUNCTION = /^node:(?:fs(?:\/promises)?\.(\w+?)(?:Sync)?(?:\.native)?|process\.(chdir|loadEnvFile))$/;

/** What each function does with its first arguments. `exists` is not here: a probe is never denied. */
const USES = new Map<string | undefined, (PathUse | null)[]>();
for (const [names, ...uses] of [
  ["open readFile createReadStream ReadStream openAsBlob loadEnvFile", "read"],
  ["writeFile appendFile createWriteStream WriteStream truncate", "write"],
  ["access stat lstat statfs readdir opendir readlink realpath chdir chown lchown", "look"],
  ["mkdir mkdtemp mkdtempDisposable rm rmdir unlink chmod utimes lutimes", "change"],
  ["copyFile", "read", "write"],
  ["cp link", "look", "change"],
  ["rename", "change", "change"],
  ["symlink", null, "change"],
] as const) {
  for (const name of names.split(" ")) USES.set(name, uses);
}

export function checkPaths(values: Values, guards: Guard[]): void {
  let probes: (Guard & { path: Value })[] | undefined;
  for (const [api, calls] of values.callsOf) {
    const { 1: ofFs, 2: ofProcess } = FUNCTION.exec(api) ?? [];
    const name = ofFs ?? ofProcess;
    if (!USES.has(name) || values.apis.isReplaced(api)) continue;
    probes ??= guards.flatMap((guard) => probeIn(guard, values));
    for (const [call, around] of withGuards(calls, probes)) {
      values.eachCase(call, () => {
        const probed = around.flatMap(({ path }) => pathOf(path, values) ?? []);
        for (const [index, use] of USES.get(name)!.entries()) {
          const argument = call.args[index];
          if (!use || !argument || isDescriptor(name, call, argument, values)) continue;
          const path = pathOf(argument, values);
          const target = path && name.startsWith("mkdtemp") ? `${path}XXXXXX` : path;
          tell("check.path", placeOf(spanOf(argument, call), call.node), target ?? null, refine(use, name, call, values), probed);
        }
      });
    }
  }
}

function probeIn(guard: Guard, values: Values): (Guard & { path: Value })[] {
  const test = values.follow(guard.test);
  const isProbe = test.type === "CallExpression" && test.arguments.length > 0 && values.apis.of(test.callee) === "node:fs.existsSync";
  return isProbe ? [{ ...guard, path: test.arguments[0] }] : [];
}

function pathOf(argument: Value, values: Values): string | undefined {
  const { known, isWhole, isUrl } = values.text(argument);
  if (!isWhole) return undefined;
  if (!isUrl) return values.changesFolder && !known.startsWith("/") ? undefined : known;
  try {
    return fileURLToPath(known);
  } catch {
    return undefined;
  }
}

function isDescriptor(name: string, { args }: Call, argument: Value, values: Values): boolean {
  const node = values.follow(argument);
  if (node.type === "Literal" && typeof node.value !== "string") return true;
  if (name.endsWith("Stream") && values.option(args[1], "fd")) return true;
  const api = node.type === "CallExpression" ? values.apis.of(node.callee) : values.apis.of(node);
  return /^node:(?:fs\.openSync|process\.std\w+\.fd)$/.test(api ?? "");
}

/** Flags and options change what a few of the functions do. */
function refine(use: PathUse, name: string, { args }: Call, values: Values): PathUse {
  if (name === "mkdir") return values.isOn(args[1], "recursive") === false ? use : "ensure";
  let flags: Value | null | undefined;
  if (name === "open") flags = args[1];
  else if (name === "readFile") flags = values.option(args[1], "flag");
  else if (name.endsWith("ReadStream")) flags = values.option(args[1], "flags");
  const bits = flags ? bitsOf(flags, values) : constants.O_RDONLY;
  return bits === undefined ? "read or write" : bits & CHANGING_FLAGS ? "write" : use;
}

function bitsOf(flags: Value, values: Values, depth = 0): number | undefined {
  const node = values.follow(flags);
  if (node.type.includes("Function") || values.isUndefined(node)) return constants.O_RDONLY;
  if (node.type === "BinaryExpression" && node.operator === "|" && depth < 8) {
    const [left, right] = [node.left, node.right].map((each) => bitsOf(each, values, depth + 1));
    return left === undefined || right === undefined ? undefined : left | right;
  }
  const constant = /^node:(?:fs(?:\/promises)?\.)?constants\.(O_\w+)$/.exec(values.apis.of(node) ?? "");
  if (constant) return constants[constant[1]];
  const given = node.type === "Literal" ? node.value : values.string(node);
  try {
    return given === undefined ? undefined : stringToFlags(given);
  } catch {
    return undefined;
  }
}
