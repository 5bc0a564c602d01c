// `process.env`. The VM knows the names that the policy grants, and asks the host for each value when it is read.

import { defineProperty, hasOwn } from "../core/intrinsics.ts";
import { call } from "../core/ops.ts";
import { phase } from "../core/phase.ts";

type Name = string | symbol;
type NameSet = Record<Name, true | undefined>;

const { create } = Object;
const { deleteProperty, getOwnPropertyDescriptor, isExtensible, ownKeys, preventExtensions } = Reflect;

/** A granted variable is `undefined` here until it has been read. */
const variables: Record<Name, string | undefined> = {};
let hasNames = false;

/** What the snippet has set or deleted is no longer the host's. */
const isChanged: NameSet = create(null);
let isAsked: NameSet = create(null);

/** Node and the language look for these unbidden, so one that is not granted is not worth an entry. */
const isProbed: NameSet = create(null);
const PROBED = ["FORCE_COLOR", "NO_COLOR", "NODE_DEBUG", "NODE_DISABLE_COLORS", "NODE_TEST_CONTEXT", "TERM"];
for (const name of [...PROBED, "toJSON", "then"]) isProbed[name] = true;

export const env: Record<string, string | undefined> = new Proxy(variables, {
  get(_, name) {
    if (hasVariable(name) || !(isProbed[name] || name in variables)) ask(name);
    return variables[name];
  },
  getOwnPropertyDescriptor(_, name) {
    readVariable(name);
    return getOwnPropertyDescriptor(variables, name);
  },
  set: (_, name, value) => store(name, value),
  defineProperty: (_, name, { value }) => store(name, value),
  deleteProperty(_, name) {
    if (hasVariable(name)) isChanged[name] = true;
    return deleteProperty(variables, name);
  },
  has: (_, name) => name in named(),
  ownKeys: () => ownKeys(named()),
  preventExtensions: () => preventExtensions(named()),
});

/** It reads no value, so it leaves no entry in the access list. */
export function hasVariable(name: Name): boolean {
  return hasOwn(named(), name);
}

/** For the runtime's own use: a variable that is not granted leaves no entry. */
export function readVariable(name: Name): string | undefined {
  if (!hasVariable(name)) return undefined;
  ask(name);
  return variables[name];
}

/** For `util.inspect`, which looks behind a proxy. */
export function readAllVariables(): void {
  const names = ownKeys(named());
  for (let i = 0; i < names.length; i++) ask(names[i]);
}

/** Each call of a session has an access list of its own. */
export function forgetEnvReads(): void {
  isAsked = create(null);
}

/** Spares the run a crossing. */
export function knowEnvIsEmpty(): void {
  hasNames = true;
}

function named(): typeof variables {
  if (!hasNames && phase.isRunning) {
    hasNames = true;
    const names = call("env.names");
    for (let i = 0; i < names.length; i++) define(names[i], undefined);
  }
  return variables;
}

function ask(name: Name): void {
  if (typeof name !== "string" || !phase.isRunning || isChanged[name] || isAsked[name]) return;
  isAsked[name] = true;
  const value = call("env.read", name);
  if (value === null) return;
  if (hasOwn(variables, name)) variables[name] ??= value;
  else if (isExtensible(variables)) define(name, value); // it was granted just now
}

function store(name: Name, value: unknown): boolean {
  const text = `${value}`;
  if (name === "TZ") call("process.check_time_zone", text);
  named();
  isChanged[name] = true;
  define(name, text);
  return true;
}

function define(name: Name, value: string | undefined): void {
  // A snippet may have given `Object.prototype` a `get`, which a descriptor would inherit.
  const descriptor = { __proto__: null, value, enumerable: true, writable: true, configurable: true };
  defineProperty(variables, name, descriptor);
}
