// Stops a decorator that was written for the other kind of call, where it would otherwise go quietly wrong.
//
// compiler/fixups/decorator_kinds.py chooses a file's kind, but cannot see a decorator that is imported or computed.
// Where a file has such a one and does not state its kind, esbuild's helpers pass each decorator through here.

import { apply, defineProperty } from "./intrinsics.ts";

type Decorator = (...values: any[]) => unknown;

const SECOND_PARAMETER = /^[^(]*\((?:\{[^}]*\}|[^,{])*,\s*(?:\/\*.*?\*\/\s*)?(\{|[\w$]+)/;
const CONTEXT = /^(?:\{|_?(?:context|ctx|c)\d*)$/;
const KEY = /^_?(?:\w*(?:[kK]ey|[nN]ame)|prop\w*|method|member|field|k)\d*$/;
const INSPECT = Symbol.for("nodejs.util.inspect.custom");
const sourceOf = Function.prototype.toString;

/** What a function's text says of its second parameter. */
function describe(decorator: Decorator) {
  const text: string = decorator.length < 2 ? "" : apply(sourceOf, decorator, []);
  const name = SECOND_PARAMETER.exec(text)?.[1] ?? "";
  const word = name.replace(/[${]/g, "\\$&");
  const has = (pattern: string) => name !== "" && new RegExp(pattern).test(text);
  const takesBoth = has(`typeof ${word}(?![\\w$])\\s*[!=]==?\\s*["'](?:object|string)`);
  const readsContext = has(`(?<![\\w$.])${word}\\.(?:kind|name|static|private|access|metadata|addInitializer)\\b`);
  return {
    isStandard: !takesBoth && decorator.length === 2 && (CONTEXT.test(name) || readsContext),
    isLegacy: !takesBoth && (decorator.length > 2 || (KEY.test(name) && !readsContext)),
  };
}

function standard(decorator: unknown): unknown {
  if (!isFunction(decorator)) return decorator;
  const { isStandard, isLegacy } = describe(decorator);
  if (isStandard) return decorator;
  return (value: unknown, context: DecoratorContext) => {
    // A class has no key. So the two kinds of call differ only in the context, which a legacy one must not get.
    if (context.kind === "class") return isLegacy ? decorator(value) : decorator(value, context);
    // One that reads the context knows what it is. One that only shows it, or makes text of it, takes it for a key.
    let isRead = false;
    const refuseIfUnread = () => {
      if (!isRead) throw mismatch(decorator, "legacy");
    };
    const watched: object = new Proxy(context, {
      get(_, key) {
        if (key === Symbol.toPrimitive || key === "toString" || key === "toJSON") refuseIfUnread();
        else isRead ||= key in context;
        return context[key as never];
      },
      has: (_, key) => ((isRead = true), key in context),
    });
    defineProperty(context, INSPECT, { value: () => (refuseIfUnread(), watched) });
    try {
      return decorator(value, watched);
    } finally {
      if (isLegacy) refuseIfUnread();
    }
  };
}

function legacy(decorator: unknown): unknown {
  if (isFunction(decorator) && describe(decorator).isStandard) throw mismatch(decorator, "standard");
  return decorator;
}

function isFunction(value: unknown): value is Decorator {
  return typeof value === "function";
}

function mismatch({ name }: Decorator, kind: "legacy" | "standard"): TypeError {
  const other = kind === "legacy" ? "standard" : "legacy";
  return new TypeError(
    `${name ? `The decorator ${name}` : "A decorator"} seems to be a ${kind} one, but this file's are called as ${other} ones. ` +
      `State the kind with a line "// @experimentalDecorators: ${kind === "legacy"}"`,
  );
}

defineProperty(Symbol, Symbol.for("secure-exec.decorators"), { value: { standard, legacy } });
