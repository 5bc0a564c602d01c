// Where a request's options lead.

import { unsupported } from "../../core/errors.ts";
import { readVariable } from "../env.ts";
import { requireBuiltin } from "../loader.ts";

export type Protocol = "http:" | "https:";

// The host picks the route and the terms of TLS. To ignore these would be to send what was not asked for.
const ROUTE_OPTIONS = ["socketPath", "localAddress", "localPort", "lookup", "family", "socket", "proxyEnv", "blockList"];
const TLS_OPTIONS = [
  ..."ca cert key pfx crl ciphers sigalgs ecdhCurve minVersion maxVersion checkServerIdentity".split(" "),
  ..."secureContext secureOptions secureProtocol pskCallback allowPartialTrustChain".split(" "),
];

const { URL } = requireBuiltin("internal/url");
const { validatePort } = requireBuiltin("internal/validators");

export function originOf(protocol: Protocol, options: Record<string, any>): string {
  refuseOptions(options, [...ROUTE_OPTIONS, "insecureHTTPParser"]);
  if (protocol === "https:") checkTls(options);
  const { host } = options;
  const name = requireBuiltin("net").isIPv6(host) ? `[${host}]` : host;
  const url = /^[^\s/\\?#@]+$/.test(name) && URL.parse(`${protocol}//${name}:${validatePort(options.port)}`);
  if (url) return url.origin;
  const details = { errno: -3008, code: "ENOTFOUND", syscall: "getaddrinfo", hostname: host };
  throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${host}`), details);
}

function checkTls(options: Record<string, any>): void {
  refuseOptions(options, TLS_OPTIONS);
  if (options.rejectUnauthorized === false) throw unsupported("The request option rejectUnauthorized: false");
  if (readVariable("NODE_TLS_REJECT_UNAUTHORIZED") === "0") throw unsupported("NODE_TLS_REJECT_UNAUTHORIZED=0");
  if (options.servername && options.servername.toLowerCase() !== options.host.toLowerCase()) {
    throw unsupported("A servername or Host header other than the request's host");
  }
}

function refuseOptions(options: Record<string, unknown>, names: readonly string[]): void {
  const given = names.find((name) => options[name]);
  if (given) throw unsupported(`The request option ${given}`);
}
