// libuv's loop, in its order: timers, input and output, immediates.

import { native } from "../core/native.ts";
import { call, settleNextTask, tasks } from "../core/ops.ts";
import { loopMetrics } from "./bindings/performance.ts";
import { loopTime, timerState } from "./bindings/timers.ts";
import { completions } from "./completions.ts";
import { process, requireBuiltin } from "./loader.ts";
import { runNextTicks } from "./process.ts";
import { runCallback } from "./ticks.ts";

const { processImmediate, processTimers } = requireBuiltin("internal/timers").getTimerCallbacks(runNextTicks);
const { immediateQueue } = requireBuiltin("internal/timers");
const { timeouts, immediates } = timerState;
const { abs, max } = Math;

export { completeLater } from "./completions.ts";

/** A session stops the loop when a call fails, and Jest when its tests are done. `immediates` is the first of those whose turn it is. */
export const loop = { isStopped: false, immediates: null as any };

/** Run until nothing is left to wait for, and a `beforeExit` listener adds nothing. */
export function runEventLoop(): void {
  loopMetrics.startedMs = native.now();
  awaitFirstMillisecond();
  do {
    while (isAlive()) {
      runTimers();
      runInputAndOutput();
      runImmediates();
    }
    if (process._events.beforeExit && !loop.isStopped) {
      runCallback(() => process.emit("beforeExit", process.exitCode ?? 0));
    }
  } while (isAlive());
}

function isAlive(): boolean {
  if (loop.isStopped) return false;
  return timeouts[0] > 0 || immediates[1] > 0 || tasks.kept > 0 || completions.waiting.length > 0;
}

/** Node takes long enough to start that a zero timeout usually fires before an immediate. Here it always does. */
function awaitFirstMillisecond(): void {
  if (timeouts[0] === 0 || timerState.dueAt - loopTime() > 1) return;
  call("clock.sleep", timerState.dueAt - native.now());
}

function runTimers(): void {
  let isDone = timerState.dueAt === Infinity || loopTime() < timerState.dueAt;
  // A callback that throws cuts the turn short. If the snippet handles that, the turn goes on.
  while (!isDone) {
    runCallback(() => {
      timerState.dueAt = abs(processTimers(loopTime())) || Infinity;
      isDone = true;
    });
  }
}

function runInputAndOutput(): void {
  const ready = completions.waiting;
  if (ready.length > 0) completions.waiting = [];
  for (let i = 0; i < ready.length && !loop.isStopped; i++) runCallback(ready[i]);

  const mayWait = isAlive() && immediates[1] === 0 && completions.waiting.length === 0;
  let timeoutMs = mayWait ? max(timerState.dueAt - loopTime(), 0) : 0;
  if (timeoutMs === 0 && tasks.open === 0) return;
  // Only as many as are open now, so that a stream of quick tasks cannot starve the timers.
  let turns = max(tasks.open, 1);
  const settle = () => {
    const waitedFrom = native.now();
    turns = settleNextTask(timeoutMs) ? turns - 1 : 0;
    loopMetrics.idleMs += native.now() - waitedFrom;
    timeoutMs = 0;
  };
  while (turns > 0 && !loop.isStopped) runCallback(settle);
}

function runImmediates(): void {
  if (immediates[0] === 0 || loop.isStopped) return;
  loop.immediates = immediateQueue.head;
  do runCallback(processImmediate);
  while (immediates[2]);
  loop.immediates = null;
}
