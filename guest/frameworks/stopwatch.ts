import type { Runtime } from "./contract.ts";

/**
 * Reading the clock is a call to the host, which costs as much as a small test. So the runners read it once after
 * each piece of the file's code, and take that reading as the start of the next.
 */
export class Stopwatch {
  lastMs = 0;

  constructor(private readonly runtime: Runtime) {}

  read(): number {
    return (this.lastMs = this.runtime.now());
  }
}
