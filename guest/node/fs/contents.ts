// The part of the fs binding that opens, reads and writes files.

import { concatBytes, decode, encode, viewBytes } from "../../core/bytes.ts";
import { call } from "../../core/ops.ts";
import type { Ops } from "../../generated/ops.ts";
import { codedError } from "../coded-error.ts";
import { internalBinding, requireBuiltin } from "../loader.ts";
import { substitute } from "../substitute.ts";
import { checkDescriptor, inAllForms, kUsePromises, type Path, pathText, syscall, systemError } from "./requests.ts";

type Flags = Parameters<Ops["fs.open"]>[1];
type Position = number | bigint | null | undefined;

const COPYFILE_EXCL = 1;
export const COPYFILE_FICLONE_FORCE = 4;
/** A mode of `copyFile` that only `cp` has: as if the destination were unlinked first, but in one step. */
export const ANEW = Symbol();

/** The numbers of `fs.constants` are Linux x64's, and the host's may differ, so it gets words. */
function toFlags(bits: number): Flags {
  const { O_WRONLY, O_RDWR, O_APPEND, O_CREAT, O_EXCL, O_TRUNC, O_DIRECTORY, O_NOFOLLOW } = internalBinding("constants").fs;
  const flags: Flags = [];
  if (!(bits & O_WRONLY)) flags.push("read");
  if (bits & (O_WRONLY | O_RDWR)) flags.push("write");
  if (bits & O_APPEND) flags.push("append");
  if (bits & O_CREAT) flags.push("create");
  if (bits & O_EXCL) flags.push("exclusive");
  if (bits & O_TRUNC) flags.push("truncate");
  if (bits & O_DIRECTORY) flags.push("folder");
  if (bits & O_NOFOLLOW) flags.push("no_follow");
  return flags;
}

function toPosition(position: Position): number | null {
  const number = typeof position === "bigint" ? Number(position) : position;
  return Number.isSafeInteger(number) && number! >= 0 ? number! : null;
}

function open(given: Path, flags: number, mode: number): number {
  const path = pathText(given);
  return syscall("open", () => call("fs.open", path, toFlags(flags), mode), path);
}

function close(fd: number): void {
  syscall("close", () => call("fs.close", checkDescriptor(fd)));
}

function read(fd: number, length: number, position: Position): Uint8Array {
  return syscall("read", () => call("fs.read", checkDescriptor(fd), length, toPosition(position)));
}

function write(fd: number, data: Uint8Array, position: Position): number {
  syscall("write", () => call("fs.write", checkDescriptor(fd), data, toPosition(position)));
  return data.length;
}

export function readWhole(file: Path | number, flags: number): Uint8Array {
  if (typeof file === "number") return syscall("read", () => call("fs.read_file", file, []));
  const path = pathText(file);
  try {
    return syscall("open", () => call("fs.read_file", path, toFlags(flags)), path);
  } catch (error: any) {
    if (error.code === "EFBIG") throw codedError(RangeError, "ERR_FS_FILE_TOO_LARGE", "File size is greater than 2 GiB");
    throw error.code === "EISDIR" || error.code === "EBADF" ? systemError(error.code, "read") : error;
  }
}

export function writeWhole(file: Path | number, data: Uint8Array, flags: number, mode: number): void {
  if (typeof file === "number") return void write(file, data, null);
  const path = pathText(file);
  syscall("open", () => call("fs.write_file", path, data, toFlags(flags), mode), path);
}

/** A descriptor whose content replaces that of the file when it is published. Closing it drops the content. */
export function openDraft(given: Path, flags: number, mode: number): number {
  const path = pathText(given);
  return syscall("open", () => call("fs.open_draft", path, toFlags(flags), mode), path);
}

/** The name is taken only now, so this fails where Node's `open` would have. */
export function publish(fd: number, path: Path): void {
  syscall("open", () => call("fs.publish", fd), pathText(path));
}

export function copyFile(source: Path, destination: Path, given: number | typeof ANEW | null | undefined): void {
  const [path, dest, mode] = [pathText(source), pathText(destination), given === ANEW ? 0 : checkMode(given)];
  const how = given === ANEW ? "anew" : mode & COPYFILE_EXCL ? "exclusive" : null;
  if (mode & COPYFILE_FICLONE_FORCE) throw systemError("ENOTSUP", "copyfile", path, dest);
  syscall("copyfile", () => call("fs.copy_file", path, dest, how), path, dest);
}

/** The three bits that `access` and `copyFile` take. */
export function checkMode(mode: unknown): number {
  if (mode === undefined || mode === null) return 0;
  if (typeof mode !== "number") throw codedError(TypeError, "ERR_INVALID_ARG_TYPE", "mode must be int32 or null/undefined");
  if (!(mode >= 0 && mode < 8)) throw codedError(RangeError, "ERR_OUT_OF_RANGE", "mode is out of range: >= 0 && <= 7");
  return Math.trunc(mode);
}

/** Every write has reached the host when it returns, so this only checks the descriptor. */
function flush(name: string) {
  return inAllForms(1, (fd: number) => void syscall(name, () => call("fs.stat", checkDescriptor(fd), true)));
}

const closeInAllForms = inAllForms(1, close);

class FileHandle {
  constructor(public fd: number) {}

  close(): unknown {
    return closeInAllForms(this.releaseFD(), kUsePromises);
  }

  releaseFD(): number {
    const { fd } = this;
    this.fd = -1;
    return fd;
  }

  getAsyncId(): number {
    return 0;
  }
}

// One op for each piece that the snippet gives, so that a limit cannot fall in the middle of one.
substitute("internal/fs/promises", {
  "MathMin(kWriteFileMaxChunkSize, remaining)": "remaining",
  "MathMin(kWriteFileMaxChunkSize, data.byteLength)": "data.byteLength",
});

export const contents = {
  FileHandle,
  open: inAllForms(3, open),
  openFileHandle: inAllForms(3, (path: Path, flags: number, mode: number) => new FileHandle(open(path, flags, mode))),
  close: closeInAllForms,
  read: inAllForms(5, (fd: number, buffer: ArrayBufferView, offset: number, length: number, position: Position) => {
    const data = read(fd, length, position);
    viewBytes(buffer).set(data, offset);
    return data.length;
  }),
  readBuffers: inAllForms(3, (fd: number, buffers: ArrayBufferView[], position: Position) => {
    const data = read(fd, buffers.reduce((sum, buffer) => sum + buffer.byteLength, 0), position);
    let offset = 0;
    for (const buffer of buffers) viewBytes(buffer).set(data.subarray(offset, (offset += buffer.byteLength)));
    return data.length;
  }),
  writeBuffer: inAllForms(5, (fd: number, buffer: ArrayBufferView, offset, length, position: Position) =>
    write(fd, viewBytes(buffer).subarray(offset ?? 0).subarray(0, length ?? undefined), position),
  ),
  writeBuffers: inAllForms(3, (fd: number, buffers: ArrayBufferView[], position: Position) =>
    write(fd, concatBytes(buffers.map(viewBytes)), position),
  ),
  writeString: inAllForms(4, (fd: number, text: string, position: Position, encoding: unknown) => {
    const { Buffer } = requireBuiltin("buffer");
    return write(fd, Buffer.isEncoding(encoding) ? Buffer.from(text, encoding) : encode(text), position);
  }),
  readFileUtf8: inAllForms(2, (file: Path | number, flags: number) => decode(readWhole(file, flags))),
  writeFileUtf8: inAllForms(4, (file: Path | number, text: string, flags: number, mode: number) =>
    writeWhole(file, encode(text), flags, mode),
  ),
  copyFile: inAllForms(3, copyFile),
  ftruncate: inAllForms(2, (fd: number, size: number) => {
    syscall("ftruncate", () => call("fs.resize", checkDescriptor(fd), size));
  }),
  fsync: flush("fsync"),
  fdatasync: flush("fdatasync"),
};
