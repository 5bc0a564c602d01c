// The parts of `fs.cpSync` that Node has in C++.

import { codedError } from "../coded-error.ts";
import { requireBuiltin } from "../loader.ts";
import { substitute } from "../substitute.ts";
import { ANEW, COPYFILE_FICLONE_FORCE, copyFile } from "./contents.ts";
import { makeFolders } from "./folders.ts";
import { isFolder } from "./metadata.ts";
import { type Path, pathText, syscall } from "./requests.ts";

function cpSyncCheckPaths(source: Path, destination: Path, dereference: boolean, recursive: boolean): void {
  const fs = requireBuiltin("fs");
  const { dirname, resolve } = requireBuiltin("path");
  const [src, dest] = [pathText(source), pathText(destination)];
  const stat = dereference ? fs.statSync : fs.lstatSync;
  const from = stat(src, { bigint: true });
  const to = isFolder(dest) === undefined ? undefined : stat(dest, { bigint: true });
  const refuse = (code: string, message: string) => codedError(Error, code, message);

  if (to && to.ino === from.ino && to.dev === from.dev) {
    throw refuse("ERR_FS_CP_EINVAL", `src and dest cannot be the same ${dest}`);
  }
  if (to && from.isDirectory() && !to.isDirectory()) {
    throw refuse("ERR_FS_CP_DIR_TO_NON_DIR", `Cannot overwrite non-directory ${dest} with directory ${src}`);
  }
  if (to?.isDirectory() && !from.isDirectory()) {
    throw refuse("ERR_FS_CP_NON_DIR_TO_DIR", `Cannot overwrite directory ${dest} with non-directory ${src}`);
  }
  const folder = src.endsWith("/") ? src : `${src}/`;
  if (from.isDirectory() && resolve(dest).startsWith(`${resolve(src)}/`)) {
    throw refuse("ERR_FS_CP_EINVAL", `Cannot copy ${folder} to a subdirectory of self ${dest}`);
  }
  if (from.isDirectory() && !recursive) {
    throw refuse("ERR_FS_EISDIR", `Recursive option not enabled, cannot copy a directory: ${folder}`);
  }
  if (from.isSocket()) throw refuse("ERR_FS_CP_SOCKET", `Cannot copy a socket file: ${dest}`);
  if (from.isFIFO()) throw refuse("ERR_FS_CP_FIFO_PIPE", `Cannot copy a FIFO pipe: ${dest}`);
  if (!to) syscall("cp", () => makeFolders(dirname(dest), 0o777), dest);
}

/** Node always unlinks first. An ordinary file is overwritten instead, which also works in a read-only folder. */
function modeToCopyOver(dest: Path, mode = 0): number | typeof ANEW {
  if (mode & COPYFILE_FICLONE_FORCE) return mode; // which `copyFile` refuses
  const old = requireBuiltin("fs").lstatSync(dest);
  return old.isFile() && old.nlink === 1 && old.mode & 0o200 ? 0 : ANEW;
}

function cpSyncOverrideFile(src: Path, dest: Path, _mode: number, preserveTimestamps: boolean): void {
  const fs = requireBuiltin("fs");
  copyFile(src, dest, modeToCopyOver(dest));
  if (preserveTimestamps) {
    const { atimeMs, mtimeMs } = fs.statSync(src);
    fs.utimesSync(dest, atimeMs / 1000, mtimeMs / 1000);
  }
}

/** With a filter, Node walks the folder in JavaScript. */
function cpSyncCopyDir(src: Path, dest: Path, ...switches: boolean[]): void {
  const [force, dereference, errorOnExist, verbatimSymlinks, preserveTimestamps] = switches;
  const options = { force, dereference, errorOnExist, verbatimSymlinks, preserveTimestamps };
  const { cpSyncFn } = requireBuiltin("internal/fs/cp/cp-sync");
  cpSyncFn(pathText(src), pathText(dest), { ...options, mode: 0, recursive: true, filter: () => true });
}

substitute("internal/fs/cp/cp", {
  "await unlink(dest);\n    return _copyFile(srcStat, src, dest, opts);":
    "return _copyFile(srcStat, src, dest, { ...opts, mode: internalBinding('fs').modeToCopyOver(dest, opts.mode) });",
});

export const copying = { modeToCopyOver, cpSyncCheckPaths, cpSyncOverrideFile, cpSyncCopyDir };
