// Request, Response, Headers and FormData from the undici that Node bundles, without its HTTP client.

import { native } from "../core/native.ts";
import { process, requireBuiltin } from "../node/loader.ts";

const ID = "internal/deps/undici/undici";
const ENTRY = `return {
  ...require_data_url(), ...require_formdata(), ...require_headers(), ...require_body(),
  ...require_response(), ...require_request2(), ...require_util2(),
};`;

// undici lets go of an abort signal or a body once its Request or Response has been collected. V8 does that
// late. This engine counts references, and would cancel the body in `const { body } = await fetch(url)`.
class StrongRef {
  #target: object;
  constructor(target: object) {
    this.#target = target;
  }
  deref(): object {
    return this.#target;
  }
}

class IdleRegistry {
  register(): void {}
  unregister(): void {}
}

/** At build time only, and after the other web globals, which it uses as it loads. */
export function loadUndici(): any {
  const source = keepOnlyNeeded(native.call("build.node_source", ID));
  const parameters = ["require", "process", "WeakRef", "FinalizationRegistry"];
  return native.compileBuiltin(source, `node:${ID}`, parameters)(require, process, StrongRef, IdleRegistry);
}

function require(id: string): unknown {
  switch (id) {
    case "node:assert":
      return requireBuiltin("internal/assert");
    case "node:worker_threads":
      return requireBuiltin("internal/worker/io");
    case "node:crypto": // it then makes multipart boundaries with Math.random
      throw Object.assign(new Error(id), { code: "ERR_NO_CRYPTO" });
    case "node:http": // these three are named by shared files, but used only by the client
    case "node:net":
    case "node:zlib":
      return {};
    default:
      return requireBuiltin(id);
  }
}

/** Drop the part of the bundle that `ENTRY` cannot reach, which would only swell the snapshot. */
function keepOnlyNeeded(bundle: string): string {
  const [preamble, ...files] = bundle.slice(0, bundle.indexOf("\n// index-fetch.js")).split(/^(?=var require_)/m);
  const byName = new Map(files.map((file) => [file.split(" ", 2)[1], file]));
  const needed = new Set([ENTRY]);
  for (const file of needed) {
    for (const [name] of file.matchAll(/\brequire_\w+(?=\(\))/g)) needed.add(byName.get(name)!);
  }
  return preamble + [...needed].reverse().join("\n");
}
