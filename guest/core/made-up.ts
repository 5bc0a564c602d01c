// A dry run's made-up answers. The host is told when the snippet first looks at one.

import { call } from "./ops.ts";

const { get, getOwnPropertyDescriptor, has, ownKeys } = Reflect;
const PlainProxy = Proxy;
const watched = new WeakMap<object, () => object>();
const remember = watched.set.bind(watched);
const recall = watched.get.bind(watched);

export type Subject = [kind: "net" | "function", action: string, target: string];

export function look(subject: Subject): void {
  call("journal.look", subject[0], subject[1], subject[2]);
}

/** `value`, behind a proxy that notices any reading. The language asks for `then` and `toJSON` unbidden. */
export function watch<T extends object>(value: T, subject: Subject): T {
  let isSeen = false;
  const see = (): T => {
    if (!isSeen) look(subject);
    isSeen = true;
    return value;
  };
  const traps: ProxyHandler<T> = {
    get: (_, name, receiver) => get(name === "then" || name === "toJSON" ? value : see(), name, receiver),
    has: (_, name) => has(see(), name),
    ownKeys: () => ownKeys(see()),
    getOwnPropertyDescriptor: (_, name) => getOwnPropertyDescriptor(see(), name),
  };
  const proxy = new PlainProxy(value, traps);
  remember(proxy, see);
  return proxy;
}

/** For code that looks behind a proxy, or refuses one. */
export function unwatched<T>(value: T): T {
  return (recall(value as object)?.() ?? value) as T;
}
