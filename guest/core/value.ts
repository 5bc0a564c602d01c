// A snippet's value as JSON: as `JSON.stringify` has it, but nothing that it would silently lose is lost.

import { apply, isArray, isError, keys, sameClassAs, toJson, toText } from "./intrinsics.ts";
import { native } from "./native.ts";

const DEEPEST = 500;
const LARGEST_BIGINT = 10n ** 4000n;
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

const isMap = sameClassAs(new Map());
const isSet = sameClassAs(new Set());
const isDataView = sameClassAs(new DataView(new ArrayBuffer(0)));
const Bytes = Uint8Array;
const isBytes = sameClassAs(new Bytes());
const isArrayBuffer = sameClassAs(new ArrayBuffer(0));
const isDate = sameClassAs(new Date(0));
const { abs } = Math;
const { isNaN, MAX_SAFE_INTEGER } = Number;
const { toExponential } = Number.prototype;
const { getTime } = Date.prototype;
const { join: joinBytes } = Bytes.prototype;
const { isView } = ArrayBuffer;
const { isRawJSON } = JSON as unknown as { isRawJSON(value: unknown): value is { rawJSON: string } };
const { exec } = RegExp.prototype;

const REFUSED: Record<number, string | undefined> = {
  [native.classOf(/./)]: "a RegExp",
  [native.classOf(Promise.resolve())]: "a promise that was not awaited",
};
const OPAQUE: Record<number, true | undefined> = {};
const ITERATORS = [[].values(), [].values().map(String), new Map().keys(), new Set().keys(), "".matchAll(/./g), (function* () {})()];
for (const sample of [new DataView(new ArrayBuffer(0)), new WeakMap(), new WeakSet(), ...ITERATORS]) {
  OPAQUE[native.classOf(sample)] = true;
}
const UNBOX: Record<number, (() => unknown) | undefined> = {
  [native.classOf(Object(0))]: Number.prototype.valueOf,
  [native.classOf(Object(""))]: String.prototype.valueOf,
  [native.classOf(Object(false))]: Boolean.prototype.valueOf,
  [native.classOf(Object(0n))]: BigInt.prototype.valueOf,
};

/** Thrown for a value that JSON cannot hold. Any other error comes from the snippet's own code. */
export class NotJson extends TypeError {}

/** Undefined for a value that JSON leaves out. */
export function valueToJson(value: unknown): string | undefined {
  return new Writer("value", "The value cannot become JSON").write(value, "");
}

/** For a pipeline, where a value that printed as nothing or as `{}` would pass for an answer. */
export function printedValueToJson(value: unknown): string {
  return new PrintedWriter("value", "The value cannot become JSON").writeWhole(value);
}

/** The one object that a host function takes. It is written more strictly than a value. */
export function inputToJson(target: string, input: unknown, extraArguments: number): string {
  const json = new InputWriter("input", `Invalid input for ${target}`).write(input, "");
  if (json?.[0] === "{" && extraArguments === 0) return json;
  throw invalidInput(`${target} takes one object, as in ${target}({ name: value })`);
}

function invalidInput(message: string): Error {
  return native.hooks.createOpError({ name: "TypeError", message, code: "ERR_INVALID_ARG_VALUE" } as Error);
}

function isInvalidDate(value: unknown): boolean {
  return isDate(value) && isNaN(apply(getTime, value, []));
}

class Writer {
  /** The containers around the value being written, and the key of each in the one before. */
  readonly #containers: object[] = [];
  readonly #path: (string | number)[] = [];
  #depth = 0;
  readonly #root: string;
  readonly #complaint: string;

  constructor(root: string, complaint: string) {
    this.#root = root;
    this.#complaint = complaint;
  }

  write(given: any, key: string | number): string | undefined {
    let value = given;
    if ((typeof value === "object" && value !== null) || typeof value === "bigint" || typeof value === "function") {
      const { toJSON } = value as { toJSON?: unknown };
      if (typeof toJSON === "function") value = apply(toJSON, value, [toText(key)]);
      const unbox = UNBOX[native.classOf(value)];
      if (unbox) value = apply(unbox, value, []);
    }
    switch (typeof value) {
      case "string":
        return toJson(value);
      case "boolean":
        return `${value}`;
      case "number":
        return value - value === 0 ? `${value}` : this.refuse(key, `${value}`);
      case "bigint":
        if (value < LARGEST_BIGINT && value > -LARGEST_BIGINT) return `${value}`;
        return this.refuse(key, "a BigInt of more than 4,000 digits");
      case "object":
        return value === null ? "null" : this.#container(value, key);
      default:
        return undefined;
    }
  }

  #container(value: object, key: string | number): string {
    const refused = REFUSED[native.classOf(value)];
    if (refused) this.refuse(key, refused);
    if (isRawJSON(value)) return value.rawJSON;
    if (this.#depth === DEEPEST) this.refuse(key, `nested more than ${DEEPEST} deep`);
    for (let i = 0; i < this.#depth; i++) {
      if (this.#containers[i] === value) this.refuse(key, "a cycle");
    }
    if (isMap(value)) this.#checkKeys(value, key);

    this.#containers[this.#depth] = value;
    this.#path[this.#depth++] = key;
    let json: string;
    if (isArray(value) || (isView(value) && !isDataView(value))) json = this.#list(value as ArrayLike<unknown>);
    else if (isSet(value)) json = this.#list(native.previewEntries(value)[0]);
    else if (isMap(value)) json = this.#pairs(native.previewEntries(value)[0]);
    else json = this.#record(isError(value) ? { name: value.name, message: value.message } : value);
    this.#depth--;
    return json;
  }

  #list(items: ArrayLike<unknown>): string {
    let json = "";
    for (let i = 0, { length } = items; i < length; i++) json += `${i ? "," : ""}${this.write(items[i], i) ?? "null"}`;
    return `[${json}]`;
  }

  #record(object: any): string {
    const names = keys(object);
    let json = "";
    for (let i = 0; i < names.length; i++) json += this.#member(names[i], object[names[i]], json === "");
    return `{${json}}`;
  }

  #pairs(flat: unknown[]): string {
    let json = "";
    for (let i = 0; i < flat.length; i += 2) json += this.#member(flat[i] as string, flat[i + 1], json === "");
    return `{${json}}`;
  }

  #member(name: string, value: unknown, isFirst: boolean): string {
    const json = this.write(value, name);
    return json === undefined ? "" : `${isFirst ? "" : ","}${toJson(name)}:${json}`;
  }

  #checkKeys(map: object, key: string | number): void {
    const flat = native.previewEntries(map)[0];
    for (let i = 0; i < flat.length; i += 2) {
      if (typeof flat[i] !== "string") this.refuse(key, "a Map with a key that is not a string");
    }
  }

  protected refuse(key: string | number, what: string): never {
    this.#path[this.#depth] = key;
    let path = this.#root;
    for (let i = 1; i <= this.#depth; i++) {
      const step = this.#path[i];
      if (i > 8 && i <= this.#depth - 8) path += i === 9 ? "…" : "";
      else path += typeof step === "string" && apply(exec, IDENTIFIER, [step]) ? `.${step}` : `[${toJson(step)}]`;
    }
    throw this.errorFor(`${this.#complaint}: ${path} is ${what}`);
  }

  protected errorFor(message: string): Error {
    return new NotJson(message);
  }
}

class PrintedWriter extends Writer {
  writeWhole(value: unknown): string {
    return this.write(value, "") ?? this.refuse("", typeof value === "object" ? "undefined" : `a ${typeof value}`);
  }

  override write(value: unknown, key: string | number): string | undefined {
    if (typeof value === "object" && OPAQUE[native.classOf(value)]) {
      this.refuse(key, "an iterator, or another object whose content JSON cannot hold");
    }
    if (isInvalidDate(value)) this.refuse(key, "an invalid Date");
    return super.write(value, key);
  }
}

class InputWriter extends Writer {
  override write(value: any, key: string | number): string | undefined {
    switch (typeof value) {
      case "number":
        // Its digits would read as an exact integer, which past 2^53 it is not.
        if (abs(value) > MAX_SAFE_INTEGER && value - value === 0) return apply(toExponential, value, []);
        break;
      case "function":
      case "symbol":
        return this.refuse(key, `a ${typeof value}`);
      case "undefined":
        if (typeof key === "number") this.refuse(key, "undefined");
        break;
      case "object":
        if (isArrayBuffer(value)) return this.write(new Bytes(value), key);
        if (isBytes(value)) return `[${apply(joinBytes, value, [])}]`; // a Buffer too, in spite of its toJSON
        if (isInvalidDate(value)) this.refuse(key, "an invalid Date");
        if (OPAQUE[native.classOf(value)]) this.refuse(key, "an object whose content JSON cannot hold");
    }
    return super.write(value, key);
  }

  protected override errorFor(message: string): Error {
    return invalidInput(message);
  }
}
