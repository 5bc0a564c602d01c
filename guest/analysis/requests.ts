// Finds the URL and the method of each request, for the host to put to the network policy.

import { DEEPEST } from "./apis.ts";
import { spanOf } from "./calls.ts";
import { placeOf, tell } from "./host.ts";
import type { Value } from "./scopes.ts";
import { hasOrigin, type Text, UNKNOWN, whole } from "./texts.ts";
import type { Values } from "./values.ts";

const SENDERS = ["fetch", "node:http.get", "node:http.request", "node:https.get", "node:https.request"];
/** To `node:http`, these options count for more than the URL. */
const URL_OPTIONS = ["protocol", "hostname", "port", "path"];

interface Target {
  url: Text;
  /** Undefined is what only a run can tell. */
  method?: string;
}

export function checkRequests(values: Values): void {
  for (const api of SENDERS) {
    for (const call of values.callsOf.get(api) ?? []) {
      if (!call.args.length) continue;
      values.eachCase(call, () => {
        const { url, method } = api === "fetch" ? targetOf(call.args, values) : httpTargetOf(call.args, api, values);
        const { known, isWhole } = hasOrigin(url) ? url : UNKNOWN;
        tell("check.request", placeOf(spanOf(call.args[0], call), call.node), known, isWhole, method ?? null);
      });
    }
  }
}

/** From the arguments of `fetch`, or of a `Request`. */
function targetOf([resource, options]: Value[], values: Values, depth = 0): Target {
  const node = values.follow(resource);
  const isRequest = node.type === "NewExpression" && node.arguments.length > 0 && values.apis.of(node.callee) === "Request";
  const { url, method } = isRequest && depth < DEEPEST ? targetOf(node.arguments, values, depth + 1) : { url: values.text(node), method: "GET" };
  return { url, method: methodIn(options, method, values) };
}

/** `node:http` takes a URL, options, or both. */
function httpTargetOf(args: Value[], api: string, values: Values): Target {
  const [options] = args;
  if (values.follow(options).type !== "ObjectExpression") {
    return URL_OPTIONS.some((key) => values.option(args[1], key)) ? { url: UNKNOWN } : targetOf(args, values);
  }
  const part = (key: string, usual: Text) => {
    const option = values.option(options, key);
    return option === null ? usual : option ? values.printed(option) : UNKNOWN;
  };
  const [host, port, path] = [part("hostname", part("host", UNKNOWN)), part("port", whole("")), part("path", whole("/"))];
  const isPlain = host.isWhole && /^[\w.-]+$/.test(host.known) && port.isWhole && /^\d*$/.test(port.known);
  if (!isPlain) return { url: UNKNOWN };
  const origin = `${api.startsWith("node:https") ? "https" : "http"}://${host.known}:${port.known}`;
  const url = path.known.startsWith("/") ? { ...path, known: origin + path.known } : { known: `${origin}/`, isWhole: false };
  return { url, method: methodIn(options, "GET", values) };
}

function methodIn(options: Value | undefined, usual: string | undefined, values: Values): string | undefined {
  const option = values.option(options, "method");
  return option === null ? usual : option && values.string(option);
}
