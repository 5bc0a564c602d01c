// The globals through which a snippet calls the host's functions.

import { defineProperty, hasOwn, sliceText, splitText } from "./intrinsics.ts";
import { look, watch } from "./made-up.ts";
import { native } from "./native.ts";
import { call, start, tasks } from "./ops.ts";
import { reviveValue } from "./revive.ts";
import { type Frame, framesOf } from "./stack.ts";
import { inputToJson } from "./value.ts";

const { create, freeze } = Object;
const { isView } = ArrayBuffer;
const withResolvers = Promise.withResolvers.bind(Promise);
const global = globalThis;
const PlainError = Error;

// One of these starts a made-up answer of a dry run. With the second, a real one might be of another kind, such as null.
const MADE_UP = "?";
const MADE_UP_KIND = "!";

let isValueDropped: (caller: Frame | undefined) => boolean;

/** Calls past the host's limit wait here, first come first served. */
const turns = { limit: 0, taken: 0, first: 0, next: 0, waiting: create(null) as Record<number, () => void> };

// A session's call may end with turns that will never be passed on.
tasks.onDropped.push(() => {
  turns.taken = turns.first = turns.next = 0;
  turns.waiting = create(null);
});

/** A collection is listed when it is first named, because that may start a server. */
export function installCollections(spacedNames: string, isDropped: typeof isValueDropped): void {
  isValueDropped = isDropped;
  const names = splitText(spacedNames, " ");
  for (let i = 0; i < names.length; i++) {
    const name = names[i];
    if (hasOwn(global, name)) continue; // from an earlier call of the session
    let collection: object | undefined;
    defineProperty(global, name, { get: () => (collection ??= makeCollection(name)), enumerable: true });
  }
}

function makeCollection(collection: string): object {
  turns.limit ||= call("function.concurrency");
  const methods = call("function.is_open", collection) ? create(anyMethod(collection)) : {};
  const names = call("function.names", collection);
  for (let i = 0; i < names.length; i++) {
    defineProperty(methods, names[i], { value: makeMethod(collection, names[i]), enumerable: true });
  }
  return freeze(methods);
}

/** A prototype on which every name is a method, except those that the language itself looks for. */
function anyMethod(collection: string): object {
  return new Proxy(freeze({}), {
    get: (base, name, receiver) =>
      typeof name === "symbol" || name in base || name === "then" || name === "toJSON"
        ? Reflect.get(base, name, receiver)
        : makeMethod(collection, name),
  });
}

function makeMethod(collection: string, name: string): object {
  const target = `${collection}.${name}`;
  const method = async (input: unknown = {}, ...rest: unknown[]) => {
    const json = inputToJson(target, input, rest.length);
    const site = new PlainError(); // by the time of the answer, the stack no longer shows the caller
    if (turns.taken < turns.limit) turns.taken++;
    else await waitForTurn();
    try {
      const answer = await start("function.call", collection, name, json).promise;
      return answer[0] === MADE_UP || answer[0] === MADE_UP_KIND ? madeUp(answer, target, site) : reviveValue(answer);
    } catch (error: any) {
      if (error.code === "ERR_FUNCTION") defineProperty(error, "name", { value: "FunctionError", writable: true });
      error[native.framesKey] = framesOf(site);
      throw error;
    } finally {
      passTurn();
    }
  };
  return freeze(defineProperty(method, "name", { value: name }));
}

/** The use of a number, a text or bytes cannot be watched, nor a test of a value's kind. So they count as looked at. */
function madeUp(answer: string, target: string, site: Error): unknown {
  const value = reviveValue(sliceText(answer, 1));
  if (typeof value === "object" && value && !isView(value) && (answer[0] === MADE_UP || isValueDropped(framesOf(site)[1]))) {
    return watch(value, ["function", "call", target]);
  }
  look(["function", "call", target]);
  return value;
}

function waitForTurn(): Promise<void> {
  const { promise, resolve } = withResolvers<void>();
  turns.waiting[turns.next++] = resolve;
  return promise;
}

function passTurn(): void {
  if (turns.first === turns.next) {
    turns.taken--;
    return;
  }
  turns.waiting[turns.first]();
  delete turns.waiting[turns.first++];
}
