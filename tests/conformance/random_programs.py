"""Seeded random programs that aim at engine/fast/. Each prints one line for each thing that it tries.

In a rule, `@name` stands for one choice of the rule `name`. Past a certain depth the first choice is taken,
so that one must not lead back to its own rule.
"""

import json
import random
import re
import struct

DEEPEST = 7

PRELUDE = r"""
const { getOwnPropertyDescriptor: descriptor, defineProperty: define, setPrototypeOf: inherit } = Object;
let seen = "";
const note = (what, value) => (seen += what + " ", value);
// It tells -0 from 0 and a hole from undefined, and runs none of the value's code.
function show(value, depth = 0) {
  if (typeof value === "string") return '"' + escape(value) + '"';
  if (typeof value === "function") return "function";
  if (Object(value) !== value) return Object.is(value, -0) ? "-0" : (typeof value)[0] + String(value);
  let text = Array.isArray(value) ? "[" : "{";
  for (const key of depth < 6 ? Reflect.ownKeys(value) : []) {
    const own = descriptor(value, key);
    text += show(key) + (own.writable ? ":" : "=") + ("value" in own ? show(own.value, depth + 1) : "get");
  }
  return text + "}";
}
function attempt(action) {
  seen = "";
  let outcome;
  try { outcome = show(action()); } catch (error) { outcome = show(error?.message ?? error); }
  console.log(outcome, show(seen));
}
function patched(object, key, property, action) {
  const old = descriptor(object, key);
  define(object, key, { ...property, configurable: true });
  try { return action(); } finally { old ? define(object, key, old) : delete object[key]; }
}
const wrap = (value, depth) => depth ? wrap([value], depth - 1) : value;
const rope = (text) => text.repeat(700) + text.repeat(300);
"""


def any_double(rng):
    return repr(struct.unpack("<d", struct.pack("<Q", rng.randrange(0x7FF << 52)))[0])


def decimal(rng):
    digits = str(rng.randrange(1, 10 ** rng.randint(1, 21)))
    point = rng.randint(-4, len(digits))
    return f"{digits[:point]}.{digits[point:]}0" if point > 0 else f"0.{'0' * -point}{digits}"


def text(rng):
    alphabet = rng.choice(["ab", "abAZ@[`{ 19_\n", 'ab"\\/\t\x00\x7f', "abéÿßµ\xa0", "abΣİš\u2028😀\ud800"])
    return json.dumps("".join(rng.choices(alphabet, k=rng.choice([0, 1, 2, 7, 8, 9, 17, 63, 64, 90]))))


def choices(words):
    return words.split()


VALUES = {
    "digit": choices("0 1 2 3 4 5 6 7"),
    "int": choices("@digit @digit -1 8 255 256 -129 65536 2147483647 2147483646 -2147483648 -2147483647"),
    "wide": choices("2147483648 4294967295 4294967296 9007199254740991 2**53 2**62 2**63 2**64 48271e9"),
    "double": [any_double],
    "decimal": [decimal],
    "number": choices("@int @int @wide @decimal -@decimal @double 0.5 -0 NaN Infinity -Infinity 1e21 5e-324"),
    "text": [text],
    "string": ["@text", "@text", "@text + @text", "rope(@text.slice(0, 2))", "'1'", "@text.slice(@digit)"],
    "odd": [
        *choices("undefined null true false 3n Symbol.iterator [] [2] ({})"),
        "({ valueOf: () => note('valueOf', @int) })",
        "({ toString: () => note('toString', '1') })",
    ],
    "value": choices("(@number) (@number) (@int) (@int) (@string) @odd"),
}

INTERPRETER = {
    "variable": choices("a a b b i kept first second"),
    "operator": choices("+ + - - * / % % < < <= > >= == != === !== & >>> &&"),
    "test": ["@variable < @digit", "@sum @operator @sum", "@variable @operator @variable"],
    "sum": [
        *choices("@variable @variable @digit @value @variable++ --@variable"),
        "(@variable + @digit)",
        "(@variable - @digit)",
        "(@variable < @digit)",
        "(@sum @operator @sum)",
        "(@wide % @sum)",
        "(@variable = @sum)",
        "(@test ? @sum : @sum)",
        "((first) => kept - first - @digit)(@sum)",
        "((first) => first < @digit ? kept : first + @digit)(@sum)",
    ],
    "statement": [
        "@variable++;",
        "@variable = @sum;",
        "@variable = @variable;",
        "note(show(@sum));",
        "if (@test) { @statement } else { @statement }",
        "if (@test) @variable++; else @variable = @sum;",
        "for (let turn = 0; turn < @digit; turn++) { @statement if (@test) continue; @statement }",
        "try { @statement } catch (error) { note(error.message); }",
        "try { @early; let late = 1; } catch (error) { note(error.message); }",
    ],
    "early": ["late++", "late = @sum", "a + late", "late + a", "(() => late)()"],
    "start": [
        """((first, second) => { let a = @value, b = @value, i = @int, kept = @value;
          @statement @statement @statement return [a, b, i, (() => kept)(), first, second];
        })(@value, @value)""",
        """{ const steps = (function* (first, second) { let a = @value, b = @int, i = 0, kept = 1;
          for (;;) try { @statement yield a; } catch (error) { yield [error.message, b]; } })(@value);
          return [steps.next(), steps.throw(Error('in')), steps.next(), steps.throw(Error('out'))]; }""",
    ],
}

ELEMENTS = {
    "type": choices("Uint8 Int8 Uint8Clamped Int16 Uint32 Int32 Int32 Float32 Float64 Float64 BigInt64"),
    "array": [
        "[@value, @value, @value]",
        "[@value, , @value, ,]",
        "Array(@digit)",
        "Object.@lock([1, 2, 3])",
        "define([1, 2], 'length', { writable: false })",
        "define([1, 2], @digit, @getter)",
        "inherit([1, , 3], @prototype)",
        "Object.assign([1, 2], { at: () => 'own', length: @digit })",
        "(class extends Array {}).of(1, 2, 3)",
    ],
    "owner": [
        "new @typeArray(buffer)",
        "new @typeArray(buffer, 8, 2)",
        "new @typeArray(4)",
        "@array",
        "@string",
        "new String(@text)",
    ],
    "lock": choices("freeze seal preventExtensions"),
    "getter": ["{ get: () => note('get', () => 'got'), set(value) { note('set'); } }"],
    "prototype": ["null", "{ 1: 'inherited', at: () => 'other' }", "define({}, 'at', @getter)", "[7, 8, 9]"],
    "index": choices("@digit @digit @digit @digit @int 1.5 -0 '1' 'length' @odd"),
    "access": [
        "owner[@index] = @value;",
        "owner[@digit] = (@number);",
        "owner[@digit] = @int;",
        "note(show(owner[@index]));",
        "note(show([owner[@digit], owner.length]));",
        "note(show(owner.at(@digit)));",
        "note(show(owner.missing?.()));",
        "owner[@index]++;",
        "owner[@digit] = (@upset, @int);",
        "@upset;",
        "patched(@builtin.prototype, @patched_key, @getter, () => { @access @access });",
    ],
    "upset": ["buffer.resize(8 * @digit)", "buffer.resize(8 * @digit)", "buffer.transfer()"],
    "builtin": choices("Array String"),
    "patched_key": choices("'at' 'missing'"),
    "fill": choices("map(String) filter(Boolean) slice() concat(4) splice(1) flatMap(Array.of)"),
    "start": [
        """{ const buffer = new ArrayBuffer(32, { maxByteLength: 64 }), owner = @owner;
          try { @access @access @access @access @access @access }
          finally { note(show(owner).slice(0, 300)); } }""",
        "(@array).@fill",
        "define(@array, 'constructor', { value: { [Symbol.species]: function () { return @array; } } })"
        ".@fill",
        "Array.from.call(function () { return @array; }, @array)",
    ],
}

JSON = {
    "key": choices('"a" "b" "c" "0" "10" "4294967295" "01" "__proto__" "" @text'),
    "exponent": choices("e5 E-7 e+22 e400 e-400"),
    "json": [
        *choices("@int @decimal -@decimal @decimal@exponent -0 0.0 true false null @text []"),
        "[@json, @json]",
        "{@key:@json}",
        '{"a":@json,"b":@json}',
        "{ @key : @json ,\\n\\t@key:@json, @key:@json }",
    ],
    "flaw": choices("'' ',' '0' '.' '-' 'e' '\"' '\\\\' ']' '}' ':' '\\0' '\\n' '\\u00a0' '\\u0130'"),
    "source": ["(@quoted)", "(@quoted)", "(@quoted).replace(/(?<=^.{@digit})./s, @flaw)", "@quoted + @flaw"],
    "quoted": [lambda rng: json.dumps(expand("@json", VALUES | JSON, rng, 2).replace("\\n\\t", "\n\t"))],
    "data": [
        *choices("@value @value @value Object(@value) (()=>1)"),
        "new Date(0)",
        "[@data, @data]",
        "[@data, , @data]",
        "{ a: @data, b: @data }",
        "{ [@key]: @data, [@key]: @data, [Symbol()]: 1 }",
        "{ get a() { return note('get', @data); }, b: @data }",
        "{ toJSON: (key) => note(key, @data) }",
        "inherit({ a: @data }, @parent)",
        "define({ a: 1 }, @key, { value: @data })",
        "((object) => (delete object.a, object))({ a: 1, b: @data })",
        "((list) => (list.push(list), list))([@data])",
        "Object.assign([@data], { length: @digit })",
        "new Proxy([@data], {})",
    ],
    "parent": ["null", "{ b: 1 }", "{ toJSON: () => 'inherited' }", "[1]"],
    "gap": choices("undefined undefined 0 2 11 -1 1.5 '\\t'"),
    "limit": choices("31 32 33 65 99 100 101"),
    "start": [
        "JSON.parse(@source)",
        "JSON.parse('[' + Array(3).fill(@source) + ']')",
        "{ const [a, b] = JSON.parse(`[${Array(2).fill(@quoted)}]`); Object(a).z = 1; return [a, b]; }",
        'JSON.parse(`{${Array.from({ length: @limit }, (_, n) => `"k${n % @limit}":${n}`)}}`)',
        "JSON.stringify(JSON.parse('['.repeat(@limit) + @quoted + ']'.repeat(@limit)))",
        "JSON.stringify(@data)",
        "JSON.stringify(@data, null, @gap)",
        "JSON.stringify(wrap(@data, @limit))",
        "patched(@patchable.prototype, 'toJSON', { value: () => 'patched' }, () => JSON.stringify(@data))",
    ],
    "patchable": choices("Object Array BigInt String"),
}

NUMBERS = {
    "function": choices("sin cos tanh log log1p exp sqrt cbrt round fround"),
    "real": [
        *choices("@decimal @double (@number) (@int)/(@int) 2**-@digit @wide/10"),
        "(@real * @real)",
        "(@real + @real)",
        "(@real % @real)",
        "Math.@function(@real)",
        "Math.hypot(@real, @real)",
    ],
    # A number is printed by the very code that is on trial, so its bits are printed too.
    "start": [
        "{ const x = @real; return x !== x ||"
        " [x, JSON.stringify(-x), new BigInt64Array(Float64Array.of(x).buffer)]; }"
    ],
}

STRINGS = {
    "atom": choices(r"a b A Z 1 é ÿ š 😀 \s \S \d \w \W . [a-b] [^a] [é-š] [\s1] \n \xa0 \u2028 (a) (?:)"),
    "repeat": ["", "", "", "", "", "*", "+", "?", "*?", "{0}", "{2}", "{0,2}"],
    "pattern": [
        "@atom@repeat",
        "@atom@repeat@atom@repeat",
        "@pattern|@pattern",
        "(@pattern)?@atom",
        "(?:@atom|@atom){0,3}@atom",
        "(@anchor@atom)@pattern",
    ],
    "anchor": choices(r"^ \b ?= ?! ?<= ?<! ?i: ?i:"),
    "flags": ["", "g", "g", "gu", "gi", "gm", "y", "gv", "gs", "giu"],
    "regex": ["Object.assign(/@pattern/@flags, { lastIndex: @digit })"],
    "position": choices("undefined @digit @digit 8 63 -1 1e9"),
    "needle": ["@text.slice(0, 1)", "text.substr(@position, @digit)", "text.slice(-2)", "'\\u0161'", "'\\0'"],
    "use": [
        *(f"text.{name}(@needle, @position)" for name in choices("indexOf lastIndexOf includes endsWith")),
        *(f"text.{name}(@regex)" for name in choices("split split match match match search")),
        "text.split(@needle, @position)",
        "text.replaceAll(@needle, '<$&>')",
        "text.replace(@regex, '<$&$1>')",
        "((regex) => [text.replace(regex, @needle), regex.lastIndex, RegExp.leftContext.length])(@regex)",
        "patched(RegExp.prototype, 'flags', { get: () => note('flags', '') }, () => text.replace(/./g, '-'))",
        "((regex) => [regex.exec(text), regex.lastIndex, RegExp.leftContext.length])(@regex)",
        "patched(RegExp.prototype, 'exec', { value: () => note('exec', null) }, () => text.split(@regex))",
        "[text.toUpperCase(), text.toLowerCase()]",
        "[text.slice(@digit, @position) + text.substr(@digit, 33), text.padStart(@digit + 60, @text)]",
    ],
    "start": ["{ const text = @text + @text + @text; return @use; }"],
}

COLLECTIONS = {
    "size": choices("0 2 5 31 64 200"),
    "item": ["n * @int % 17", "n % 5 ? -n / 3 : @value", "n % 2 ? -0 : 0", "n % 7 ? n % 4 : (@number)"],
    "list": ["Array.from({ length: @size }, (_, n) => @item)"],
    "order": [
        "(a, b) => a - b",
        "(a, b) => b - a",
        "function (a, b) { return a - b; }",
        "function* (a, b) { return a - b; }",
        "(a, b) => a + b",
        "(a, b) => a > b ? 1 : -1",
        "undefined",
    ],
    "start": [
        "@list.sort(@order)",
        "@list.concat(Array(2), undefined).toSorted(@order)",
        "[...new Set([...@list, @value, @value, rope('a'), 'a'.repeat(1000)])]",
        "{ const map = new Map(@list.map((key, n) => [key, n])); map.delete(@int);"
        " return [map.get(@value), map.has(@digit / 2 * 2), [...map]]; }",
    ],
}

SUBJECTS = {
    "collections": COLLECTIONS,
    "elements": ELEMENTS,
    "interpreter": INTERPRETER,
    "json": JSON,
    "numbers": NUMBERS,
    "strings": STRINGS,
}


def attempts(subject, seed, count):
    """The bodies of `count` arrow functions."""
    rng = random.Random(f"{subject} {seed}")
    return [expand("@start", VALUES | SUBJECTS[subject], rng, 0) for _ in range(count)]


def program(bodies, *, is_strict):
    prologue = '"use strict";' if is_strict else ""
    return prologue + PRELUDE + "".join(f"attempt(() => {body});\n" for body in bodies)


def expand(template, rules, rng, depth):
    def choose(name):
        choice = rules[name[1]][0] if depth > DEEPEST else rng.choice(rules[name[1]])
        return choice(rng) if callable(choice) else expand(choice, rules, rng, depth + 1)

    return re.sub(r"@([a-z_]+)", choose, template)
