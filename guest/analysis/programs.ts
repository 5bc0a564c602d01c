// Finds the program that each call of `node:child_process` starts, for the host to look up among the tools.

import { splitCommand } from "../node/tools/command.ts";
import { type Call, spanOf } from "./calls.ts";
import { placeOf, tell } from "./host.ts";
import { join, type Text, UNKNOWN, whole } from "./texts.ts";
import type { Values } from "./values.ts";

const FUNCTION = /^node:child_process\.(exec|execFile|spawn)(?:Sync)?$/;
/** It names the same program with a shell and without. */
const PLAIN_WORD = /^[\w./+-]+$/;

export function checkPrograms(values: Values): void {
  for (const [api, calls] of values.callsOf) {
    const name = FUNCTION.exec(api)?.[1];
    if (!name || values.apis.isReplaced(api)) continue;
    for (const call of calls.filter(({ args }) => args.length)) {
      const place = placeOf(spanOf(call.args[0], call), call.node);
      values.eachCase(call, () => {
        let program: string | undefined;
        try {
          program = name === "exec" ? firstWord(values.text(call.args[0])) : fileOf(call, values);
        } catch (error: any) {
          if (error.code !== "ERR_UNSUPPORTED") throw error;
          return tell("check.finding", place, error.code, error.message);
        }
        tell("check.program", place, program ?? null);
      });
    }
  }
}

/** Of `spawn` and `execFile`, whose list of arguments may be left out. */
function fileOf({ args: [file, second, third] }: Call, values: Values): string | undefined {
  const list = second && values.follow(second);
  const hasList = list?.type !== "ObjectExpression" && (list?.type === "ArrayExpression" || third !== undefined);
  const hasShell = values.isOn(hasList ? third : second, "shell");
  if (!hasShell) {
    const name = values.string(file);
    return hasShell === false || PLAIN_WORD.test(name ?? "") ? name : undefined;
  }
  const rest = !hasList ? [] : list.type === "ArrayExpression" ? list.elements : [null];
  const words = [file, ...rest].flatMap((word) => [whole(" "), word ? values.text(word) : UNKNOWN]);
  return firstWord(join(words.slice(1), (text) => text));
}

/** Throws for a command that needs a shell. Of one that is computed, only the plain words at its start are sure. */
function firstWord({ known, isWhole }: Text): string | undefined {
  if (isWhole) return splitCommand(known)[0];
  const plain = known.split(/["'\\]/, 1)[0];
  const start = plain.slice(0, plain.lastIndexOf(" ") + 1);
  return start.trim() ? splitCommand(start)[0] : undefined;
}
