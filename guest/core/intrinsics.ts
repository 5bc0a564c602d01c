// Built-ins as they were before the snippet ran, for code that must work after it has replaced them.

import { native } from "./native.ts";

function uncurry<Self, Args extends unknown[], R>(method: (this: Self, ...args: Args) => R) {
  return Function.prototype.call.bind(method) as (self: Self, ...args: Args) => R;
}

export const { apply } = Reflect;
export const { defineProperty, hasOwn, keys } = Object;
export const { isArray } = Array;
export const { isError } = Error;
export const { parse: parseJson, stringify: toJson } = JSON;
export const toText = String;
export const copyArray = uncurry(Array.prototype.toSpliced) as <T>(array: T[]) => T[];
export const indexOfText = uncurry(String.prototype.indexOf);
export const lastIndexOfText = uncurry(String.prototype.lastIndexOf);
export const sliceText = uncurry(String.prototype.slice);
export const splitText = uncurry<string, [separator: string], string[]>(String.prototype.split);
export const startsWith = uncurry(String.prototype.startsWith);
export const describeError = uncurry(Error.prototype.toString);
export const onSettled = uncurry(Promise.prototype.then<unknown, unknown>);

/** A test for values of the same built-in class as `sample`, which no prototype or proxy can fool. */
export function sameClassAs<T>(sample: T): (value: unknown) => value is T {
  return native.classTest(native.classOf(sample)) as (value: unknown) => value is T;
}
