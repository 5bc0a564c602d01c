"""Whatever a snippet nests, the engine's own recursion ends in an error that the snippet can catch."""

import pytest

from secure_exec_cli import Policy, Sandbox

# More than the frames of 16 bytes, the smallest, that fit in the engine's stack.
DEPTH = 400_000
OVERFLOW = "RangeError: Maximum call stack size exceeded"
ROOMY = Policy.from_dict({"version": 1, "limits": {"memory": "1GiB", "cpu": "60s", "timeout": "60s"}})

PRELUDE = """
const chain = (value, wrap, depth = DEPTH) => { while (depth--) value = wrap(value); return value; };
const nest = (open, core, close = "", depth = DEPTH) => open.repeat(depth) + core + close.repeat(depth);
const iterators = (wrap) => chain([1].values(), wrap);
const proxies = (target) => chain(target, (inner) => new Proxy(inner, {}));
const arrays = () => chain([], (inner) => [inner]);
const objects = () => chain({}, (inner) => ({ inner }));
const bound = (target) => chain(target, (inner) => {
  const outer = Function.prototype.bind.call(inner);
  delete outer.name; // or each would be longer than the last
  return Object.setPrototypeOf(outer, null);
});
const symbols = (hold) => chain(Symbol(), (held) => { const key = Symbol(); hold(key, held); return key; });
"""


def outcome(expression):
    """The expression's value as text, or its error. The VM must still work afterwards."""
    result = Sandbox(ROOMY).execute(
        f"""const DEPTH = {DEPTH}; {PRELUDE}
        let outcome;
        try {{ const value = {expression}; outcome = String(await value); }}
        catch (error) {{ outcome = String(error); }}
        return [outcome].values().drop(0).next().value;""",
        language="js",
    )
    assert result.error is None
    return result.value


@pytest.mark.parametrize(
    "expression",
    [
        "iterators((inner) => inner.drop(0)).next()",
        "iterators((inner) => inner.take(1)).next()",
        "iterators((inner) => inner.map(Number)).next()",
        "iterators((inner) => inner.filter(Boolean)).next()",
        "iterators((inner) => inner.flatMap(Array.of)).next()",
        "iterators((inner) => [inner].values().flatMap(Object)).next()",
        "iterators((inner) => inner.drop(0)).return()",
        "iterators((inner) => inner.drop(0)).toArray()",
        "iterators((inner) => Iterator.concat(inner)).next()",
        "iterators((inner) => Iterator.from(Object.setPrototypeOf("
        "Object.assign(inner, { next: inner.next, return: inner.return }), null))).next()",
        "iterators((inner) => Iterator.from(Object.setPrototypeOf("
        "Object.assign(inner, { next: inner.next, return: inner.return }), null))).return()",
        "iterators(function* (inner) { yield* inner; }).next()",
        "chain([1], async function* (inner) { yield* inner; }, 20_000).next()",
    ],
)
def test_a_chain_of_iterators(expression):
    assert outcome(expression) == OVERFLOW


@pytest.mark.parametrize(
    "use",
    [
        "Reflect.apply(proxy, null, [])",
        "Reflect.construct(proxy, [])",
        "Reflect.defineProperty(proxy, 'a', {})",
        "Reflect.deleteProperty(proxy, 'a')",
        "Reflect.get(proxy, 'a')",
        "Reflect.getOwnPropertyDescriptor(proxy, 'a')",
        "Reflect.getPrototypeOf(proxy)",
        "Reflect.has(proxy, 'a')",
        "Reflect.isExtensible(proxy)",
        "Reflect.ownKeys(proxy)",
        "Reflect.preventExtensions(proxy)",
        "Reflect.set(proxy, 'a', 1)",
        "Reflect.setPrototypeOf(proxy, null)",
        "Array.isArray(proxy)",
    ],
)
def test_a_chain_of_proxies(use):
    assert outcome(f"((proxy) => {use})(proxies(function () {{}}))") == OVERFLOW


@pytest.mark.parametrize(
    "expression",
    [
        "chain({}, (handler) => new Proxy({}, handler)).a",
        "chain({}, (inner) => Object.create(new Proxy(inner, {}))).a",
        "bound(Number)()",
        "new (bound(Object))()",
        "({}) instanceof bound(Object)",
        # Each function that `Promise.all` makes for an element resolves with the one before it.
        """chain(Number, (resolve) => {
          function Capability(executor) { executor(resolve, Number); }
          Capability.resolve = Object;
          let element;
          Promise.all.call(Capability, [{ then(given) { element = given; } }]);
          return element;
        }, 150_000)(1)""",
        "arrays().flat(Infinity)",
        "String(arrays())",
        "JSON.stringify(chain([], (inner) => [inner], 50_000))",
        "JSON.parse(nest('[', '', ']'))",
        "JSON.parse(nest('{\"a\":', '1', '}'), (key, value) => value)",
        "JSON.parse(nest('[', '', ']', 100_000), (key, value) => value)",
        "structuredClone(objects())",
        "(await import('node:util')).isDeepStrictEqual(objects(), objects())",
    ],
)
def test_a_chain_of_values(expression):
    assert outcome(expression) == OVERFLOW


@pytest.mark.parametrize(
    "parts",
    [
        ("!", "1"),
        ("- ", "1"),
        ("delete ", "a"),
        ("2 ** ", "1"),
        ("new ", "a"),
        ("a = ", "1"),
        ("a ? 1 : ", "1"),
        ("a => ", "1"),
        ("(", "1", ")"),
        ("a(", "1", ")"),
        ("a[", "1", "]"),
        ("[", "1", "]"),
        ("`${", "1", "}`"),
        ("{", "", "}"),
        ("if (a) ", ";"),
        ("if (a); else ", ";"),
        ("do ", ";", " while (a);"),
        ("function f() {", "", "}"),
        ("new class extends ", "a", " {}"),
    ],
    ids=lambda parts: parts[0],
)
def test_nested_source(parts):
    arguments = ", ".join(map(repr, (*parts, "")[:3]))
    assert outcome(f"(0, eval)(nest({arguments}, 5 * DEPTH))") == OVERFLOW


@pytest.mark.parametrize("parts", ["'(?:', 'a', ')'", "'(?=', 'a', ')'", "'[', 'a', ']'"])
def test_a_nested_pattern_is_a_syntax_error_as_on_node(parts):
    assert outcome(f"new RegExp(nest({parts}), 'v')").startswith("SyntaxError: Invalid regular expression")


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("typeof arrays()", "object"),
        ("typeof chain({}, (inner) => () => inner)", "function"),
        ("typeof chain({}, (inner) => new Map([[1, inner]]))", "object"),
        ("typeof chain({}, async (inner) => { await new Promise(Number); inner; }, 100_000)", "object"),
        ("((head) => typeof chain(head, (last) => (last.next = { last })))({})", "object"),
        ("((map) => typeof symbols((key, held) => map.set(key, held)))(new WeakMap())", "symbol"),
        (
            "((list) => typeof symbols((key, held) => list.register(key, 0, held)))"
            "(new FinalizationRegistry(Number))",
            "symbol",
        ),
        ("JSON.parse(nest('[', '', ']', 200_000)).length", "1"),
        ("chain({ a: 1 }, Object.create).a", "1"),
        ("Reflect.construct(Object, [], bound(Object))", "[object Object]"),
        ("chain('', (text) => 'a'.repeat(600) + text, 5000).at(-1)", "a"),
        ("chain(Promise.resolve(0), (promise) => promise.then((count) => count + 1))", str(DEPTH)),
        ("chain(Promise.resolve(1), (inner) => new Promise((resolve) => resolve(inner)), 100_000)", "1"),
        ("(await import('node:util')).inspect(arrays(), { depth: null }).includes('call stack')", "true"),
    ],
)
def test_what_needs_no_recursion_works_at_any_depth(expression, value):
    """That includes freeing it all, and the collections that making it sets off."""
    assert outcome(expression) == value
