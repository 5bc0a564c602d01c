// `import.meta.env`: a view of `process.env`, in which Vite's flags are booleans.

import type { Runtime } from "../contract.ts";

export const VARIABLES = { BASE_URL: "/", DEV: "1", MODE: "test", PROD: "", SSR: "1", TEST: "true", VITEST: "true" };
const FLAGS: unknown[] = ["DEV", "PROD", "SSR"];

export function createMetaEnv(runtime: Runtime): object {
  return new Proxy(runtime.global.process.env, {
    get: (env, name: string) => (FLAGS.includes(name) ? Boolean(env[name]) : env[name]),
    set: (env, name, value) => Reflect.set(env, name, asVariable(name, value)),
  });
}

export function asVariable(name: PropertyKey, value: unknown): string {
  if (FLAGS.includes(name)) return value ? "1" : "";
  return String(value);
}
