// Finds the URL and the method of each request, for the host to put to the network policy.

import { DEEPEST } from "./apis.ts";
import { spanOf } from "./calls.ts";
import { placeOf, tell } from "./host.ts";
import type { Value } from "./scopes.ts";
import { hasOrigin, type Text, UNKNOWN } from "./texts.ts";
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
        const { url, method } = targetOf(call.args, values);
        const isOverridden = api !== "fetch" && URL_OPTIONS.some((key) => values.option(call.args[1], key));
        const { known, isWhole } = hasOrigin(url) && !isOverridden ? url : UNKNOWN;
        tell("check.request", placeOf(spanOf(call.args[0], call), call.node), known, isWhole, method ?? null);
      });
    }
  }
}

/** From the arguments of a sender, or of a `Request`. */
function targetOf([resource, options]: Value[], values: Values, depth = 0): Target {
  const node = values.follow(resource);
  const isRequest = node.type === "NewExpression" && node.arguments.length > 0 && values.apis.of(node.callee) === "Request";
  const { url, method } = isRequest && depth < DEEPEST ? targetOf(node.arguments, values, depth + 1) : { url: values.text(node), method: "GET" };
  const option = values.option(options, "method");
  return { url, method: option === null ? method : option && values.string(option) };
}
