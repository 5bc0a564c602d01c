// The part of the fs binding that reads and sets what is known about a file.

import { call } from "../../core/ops.ts";
import { checkMode } from "./contents.ts";
import { checkDescriptor, encodeName, inAllForms, type Path, pathText, syscall, systemError } from "./requests.ts";

const S_IFMT = 0o170000;
export const S_IFDIR = 0o040000;
export const STAT_FIELDS = 18;
const UID_FIELD = 3;
const INODE_FIELD = 7;
const TMPFS_MAGIC = 0x01021994;
const BLOCK_BYTES = 4096;

type File = Path | number;

/** Run an op on a path, which its error then names, or on a descriptor. */
function onFile<T>(name: string, file: File, work: (file: string | number) => T): T {
  if (typeof file === "number") return syscall(name, () => work(file));
  const path = pathText(file);
  return syscall(name, () => work(path), path);
}

function stat(name: string, file: File, bigint: boolean, throwIfNoEntry = true): BigInt64Array | Float64Array | undefined {
  try {
    const { buffer } = onFile(name, file, (target) => call("fs.stat", target, name !== "lstat"));
    const fields = new BigInt64Array(buffer);
    if (bigint) return fields;
    const numbers = new Float64Array(STAT_FIELDS);
    for (let i = 0; i < STAT_FIELDS; i++) numbers[i] = Number(fields[i]);
    numbers[INODE_FIELD] = Number(BigInt.asUintN(64, fields[INODE_FIELD]));
    return numbers;
  } catch (error: any) {
    if (!throwIfNoEntry && (error.code === "ENOENT" || error.code === "ENOTDIR")) return undefined;
    throw error;
  }
}

function statfs(path: Path, bigint: boolean): BigInt64Array | Float64Array {
  stat("statfs", path, true);
  const [total, free] = call("fs.space").map((bytes) => Math.floor(bytes / BLOCK_BYTES));
  const fields = [TMPFS_MAGIC, BLOCK_BYTES, BLOCK_BYTES, total, free, free, 0, 0];
  return bigint ? BigInt64Array.from(fields, BigInt) : Float64Array.from(fields);
}

function access(given: Path, mode: unknown): void {
  const path = pathText(given);
  syscall("access", () => call("fs.access", path, checkMode(mode)), path);
}

function askForPath(name: string, op: "fs.real_path" | "fs.read_link", given: Path, encoding?: string): Path {
  const path = pathText(given);
  return encodeName(syscall(name, () => call(op, path), path), encoding);
}

function setTimes(name: string, file: File, accessed: number, modified: number): void {
  onFile(name, file, (target) => call("fs.set_times", target, accessed, modified, name !== "lutime"));
}

/** There is one user, who owns everything and cannot give it away. */
function chown(name: string, file: File, uid: number, gid: number): void {
  const owner = onFile(name, file, (target) => new BigInt64Array(call("fs.stat", target, name !== "lchown").buffer)[UID_FIELD]);
  if ([uid, gid].every((id) => (id | 0) === -1 || id === Number(owner))) return;
  throw systemError("EPERM", name, typeof file === "number" ? undefined : pathText(file));
}

/** Whether there is a folder at `path`. Undefined if there is nothing within reach. */
export function isFolder(path: string): boolean | undefined {
  const mode = call("fs.probe", path);
  return mode === null ? undefined : (mode & S_IFMT) === S_IFDIR;
}

export const metadata = {
  stat: inAllForms(2, (path, bigint, _, throwIfNoEntry) => stat("stat", path, bigint, throwIfNoEntry)),
  lstat: inAllForms(2, (path, bigint, _, throwIfNoEntry) => stat("lstat", path, bigint, throwIfNoEntry)),
  fstat: inAllForms(2, (fd, bigint) => stat("fstat", checkDescriptor(fd), bigint)),
  statfs: inAllForms(2, statfs),
  existsSync: (path: Path) => call("fs.exists", pathText(path)),
  internalModuleStat(path: Path): number {
    const found = isFolder(pathText(path));
    return found === undefined ? -2 : Number(found);
  },
  access: inAllForms(2, access),
  realpath: inAllForms(2, (path, encoding) => askForPath("realpath", "fs.real_path", path, encoding)),
  readlink: inAllForms(2, (path, encoding) => askForPath("readlink", "fs.read_link", path, encoding)),
  chmod: inAllForms(2, (path, mode) => void onFile("chmod", path, (file) => call("fs.set_mode", file, mode))),
  fchmod: inAllForms(2, (fd, mode) => void onFile("fchmod", checkDescriptor(fd), (file) => call("fs.set_mode", file, mode))),
  utimes: inAllForms(3, (path, accessed, modified) => setTimes("utime", path, accessed, modified)),
  lutimes: inAllForms(3, (path, accessed, modified) => setTimes("lutime", path, accessed, modified)),
  futimes: inAllForms(3, (fd, accessed, modified) => setTimes("futime", checkDescriptor(fd), accessed, modified)),
  chown: inAllForms(3, (path, uid, gid) => chown("chown", path, uid, gid)),
  lchown: inAllForms(3, (path, uid, gid) => chown("lchown", path, uid, gid)),
  fchown: inAllForms(3, (fd, uid, gid) => chown("fchown", checkDescriptor(fd), uid, gid)),
};
