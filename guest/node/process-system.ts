// The members of `process` that describe the system. It has one process, one user and no way to change either.

import { native } from "../core/native.ts";
import { call, tasks } from "../core/ops.ts";
import { timerState } from "./bindings/timers.ts";
import { readVariable } from "./env.ts";
import { nodeFact } from "./facts.ts";
import { internalBinding, process, requireBuiltin } from "./loader.ts";
import { defineLazily } from "./properties.ts";
import { refusal } from "./refusal.ts";
import { writeText } from "./stdio.ts";

const REFUSED = [
  ..."binding _linkedBinding dlopen execve _getActiveHandles _getActiveRequests".split(" "),
  ..."setuid seteuid setgid setegid setgroups initgroups".split(" "),
];
const UNCOUNTED_USAGE = [
  ..."sharedMemorySize unsharedDataSize unsharedStackSize minorPageFault majorPageFault swappedOut fsRead".split(" "),
  ..."fsWrite ipcSent ipcReceived signalsCount voluntaryContextSwitches involuntaryContextSwitches".split(" "),
];
const HARMLESS_SIGNALS = ["SIGCHLD", "SIGCONT", "SIGPIPE", "SIGURG", "SIGUSR1", "SIGWINCH"];

const { ErrnoException, codes } = requireBuiltin("internal/errors");
const { setTimeout } = requireBuiltin("timers");
const { signals } = internalBinding("constants").os;
const { uid, gid } = internalBinding("os").getUserInfo();
const util = requireBuiltin("util");
const flags = nodeFact<string[]>("allowedFlags");

function kill(pid: any, signal: string | number = "SIGTERM"): true {
  if (Number(pid) !== (pid | 0)) throw new codes.ERR_INVALID_ARG_TYPE("pid", "number", pid);
  const name = typeof signal === "number" ? Object.keys(signals).find((key) => signals[key] === signal) : signal;
  if (signal !== 0 && !signals[name!]) throw new codes.ERR_UNKNOWN_SIGNAL(signal);
  if (pid !== 0 && Math.abs(pid) !== process.pid) throw new ErrnoException(internalBinding("uv").UV_ESRCH, "kill");
  if (signal === 0) return true;
  if (name !== "SIGKILL" && process.listenerCount(name) > 0) {
    // As in Node, a signal that has not been delivered does not keep the run alive.
    setTimeout(() => process.emit(name, name, signals[name!])).unref();
  } else if (!HARMLESS_SIGNALS.includes(name!)) call("process.exit", 128 + signals[name!]);
  return true;
}

function resourceUsage(): Record<string, number> {
  return {
    userCPUTime: process.cpuUsage().user,
    systemCPUTime: 0,
    maxRSS: Math.ceil(native.memoryUsage()[1] / 1024),
    ...Object.fromEntries(UNCOUNTED_USAGE.map((name) => [name, 0])),
  };
}

function getActiveResourcesInfo(): string[] {
  const counts = { HostTask: tasks.kept, Timeout: timerState.timeouts[0], Immediate: timerState.immediates[1] };
  return Object.entries(counts).flatMap(([kind, count]) => Array.from({ length: count }, () => kind));
}

function callRefMethod(target: any, name: "ref" | "unref"): void {
  const method = target?.[Symbol.for(`nodejs.${name}`)] ?? target?.[name];
  if (typeof method === "function") method.call(target);
}

function loadEnvFile(path: unknown = ".env"): void {
  const variables = util.parseEnv(requireBuiltin("fs").readFileSync(path, "utf8"));
  for (const name of Object.keys(variables)) if (!(name in process.env)) process.env[name] = variables[name];
}

/** Like Node's, it knows a flag without its dashes or with a value. */
class NodeEnvironmentFlagsSet extends Set<string> {
  override has(flag: unknown): boolean {
    if (typeof flag !== "string") return false;
    const name = flag.replaceAll("_", "-");
    return name.startsWith("-") ? super.has(name.split("=")[0]) : super.has(`--${name}`) || super.has(`-${name}`);
  }
}

for (const name of REFUSED) process[name] = refusal(`process.${name}`);
Object.defineProperty(util, "setTraceSigInt", { value: refusal("util.setTraceSigInt"), writable: true });
Object.assign(process, {
  kill,
  resourceUsage,
  getActiveResourcesInfo,
  loadEnvFile,
  getuid: () => uid,
  geteuid: () => uid,
  getgid: () => gid,
  getegid: () => gid,
  getgroups: () => [gid],
  threadCpuUsage: process.cpuUsage,
  constrainedMemory: internalBinding("os").getTotalMem,
  availableMemory: internalBinding("os").getFreeMem,
  ref: (target: unknown) => callRefMethod(target, "ref"),
  unref: (target: unknown) => callRefMethod(target, "unref"),
  _rawDebug: (...values: unknown[]) => writeText(2, `${util.format(...values)}\n`),
  debugPort: 9229,
  // Positions are always mapped, so the switch changes nothing else.
  sourceMapsEnabled: false,
  setSourceMapsEnabled: (isEnabled: boolean) => void (process.sourceMapsEnabled = isEnabled),
  report: { getReport: refusal("process.report.getReport"), writeReport: refusal("process.report.writeReport") },
  finalization: Object.fromEntries(
    ["register", "registerBeforeExit", "unregister"].map((name) => [name, refusal(`process.finalization.${name}`)]),
  ),
});
defineLazily(process, "allowedNodeEnvironmentFlags", () => new NodeEnvironmentFlagsSet(flags));

// Node reads NODE_DEBUG as it starts. Here only a run that makes a logger pays for that.
const { debuglog: createLogger, initializeDebugEnv } = requireBuiltin("internal/util/debuglog");
let hasReadDebugEnv = false;
util.debug = util.debuglog = function debuglog(section: string, onReady?: unknown): unknown {
  if (!hasReadDebugEnv) initializeDebugEnv(readVariable("NODE_DEBUG"));
  hasReadDebugEnv = true;
  return createLogger(section, onReady);
};
