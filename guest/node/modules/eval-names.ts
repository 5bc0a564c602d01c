// What the code of `eval` has without asking, as in `node -p`: `require`, and the built-in modules by name.
//
// Only a name that the code spells becomes a global, so other code, and all that it imports, meets none of them.

import { defineProperty, indexOfText, keys } from "../../core/intrinsics.ts";
import { native } from "../../core/native.ts";
import { defineGlobal, defineLazily } from "../properties.ts";
import { publicModules, requirePublic } from "./builtins.ts";
import { moduleAt, requireFor } from "./commonjs.ts";

const { deleteProperty, getOwnPropertyDescriptor } = Reflect;
const TAKEN = ["console", "module", "process"];
export const MODULE_NAMES = keys(publicModules).filter((id) => /^[a-z]\w+$/.test(id) && !TAKEN.includes(id));
const SOUGHT = Object.fromEntries(MODULE_NAMES.map((id) => [id, true]));

/** The getter of each global that was made to stand for a module. */
const getters: Record<string, (() => unknown) | undefined> = Object.create(null);

export function nameBuiltinModules(code: string): void {
  const spelled = native.findWords(code, SOUGHT);
  if (!spelled) return;
  for (const id in spelled) {
    if (id === "crypto") extendWebCrypto();
    // In `globalThis.events ??= []`, the name is meant for the code's own variable.
    else if (indexOfText(code, `globalThis.${id}`) >= 0 || indexOfText(code, `global.${id}`) >= 0) forget(id);
    else if (!(id in globalThis)) name(id);
  }
}

/** For code that is not CommonJS. */
export function nameRequire({ code, path }: { code: string; path: string }): void {
  if (indexOfText(code, "require") < 0 || "require" in globalThis) return;
  defineLazily(globalThis, "require", () => requireFor(moduleAt(path, null)), { enumerable: false });
}

function name(id: string): void {
  const get = (getters[id] = () => requirePublic(id));
  const set = (value: unknown) => defineGlobal(id, value, { enumerable: true });
  defineProperty(globalThis, id, { get, set, configurable: true });
}

/** An earlier call of a session may have named it. */
function forget(id: string): void {
  if (getters[id] && getOwnPropertyDescriptor(globalThis, id)?.get === getters[id]) deleteProperty(globalThis, id);
}

/** `crypto` stays the object that it is everywhere else, and gains the members of the module. */
function extendWebCrypto(): void {
  const module = requirePublic("crypto");
  const web = module.webcrypto;
  const members = keys(module);
  for (let i = 0; i < members.length; i++) {
    if (!(members[i] in web)) defineLazily(web, members[i], () => module[members[i]], { enumerable: false });
  }
}
