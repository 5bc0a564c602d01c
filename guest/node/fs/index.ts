// What files need beyond their bindings: the working folder, the umask, and the refusal to watch.

import { call } from "../../core/ops.ts";
import { process, requireBuiltin } from "../loader.ts";
import { refusal } from "../refusal.ts";
import { pathText, syscall } from "./requests.ts";
import "./whole-files.ts";

const fs = requireBuiltin("fs");
const { parseFileMode, validateString } = requireBuiltin("internal/validators");

// Copies of what the host holds, so that reading them costs no op.
let workingFolder = "/workspace";
let mask = 0o022;

Object.assign(process, {
  cwd: () => workingFolder,
  chdir(directory: string): void {
    validateString(directory, "directory");
    workingFolder = syscall("chdir", () => call("fs.change_folder", pathText(directory)), workingFolder, directory);
  },
  umask(given?: unknown): number {
    const previous = mask;
    if (given !== undefined) call("fs.set_umask", (mask = parseFileMode(given, "mask") & 0o777));
    return previous;
  },
});

for (const [holder, name] of [[fs, "watch"], [fs, "watchFile"], [fs.promises, "watch"]]) holder[name] = refusal(`fs.${name}`);
// Node loads these on first use, which every run would pay for again.
for (const id of ["streams", "dir", "rimraf", "cp/cp", "cp/cp-sync", "glob", "read/context"]) requireBuiltin(`internal/fs/${id}`);
