// All that a VM does when the host starts it to fill the cache of compiled modules. It runs none of the file.

import { parse } from "cjs-module-lexer";
import { native } from "../../core/native.ts";
import { splitFields } from "../run.ts";
import { compile } from "./files.ts";

/** The other side is secure_exec_cli/gates/modules/precompiler.py. If this throws, the run parses the file itself. */
export function precompile(): void {
  const { 0: product, 1: format, 2: name, 3: code } = splitFields(native.call("precompile.start"), 4);
  native.call("precompile.finish", product === "exports" ? JSON.stringify(parse(code)) : toBytecode(code, name, format));
}

function toBytecode(code: string, name: string, format: string): Uint8Array {
  native.startPrecompiling();
  const compiled = compile(code, name, format, 0);
  return native.writeBytecode(compiled.kind === "commonjs" ? compiled.body : name);
}
