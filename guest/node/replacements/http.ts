// Node's own HTTP client, on sockets that hand each request to the host.

import { RequestSocket } from "../http/socket.ts";
import { runLibraryFile } from "../loader.ts";
import { MessageEvent } from "../messaging/message-event.ts";
import { refusal } from "../refusal.ts";
import { substitute } from "../substitute.ts";

export default function http() {
  substitute("http", { "require('internal/deps/undici/undici')": "{}" });
  const exports = runLibraryFile("http");
  exports.Agent.prototype.createConnection = function createConnection(options: object, onConnect?: () => void) {
    return new RequestSocket("http:", options, onConnect);
  };
  for (const name of ["Server", "createServer", "setGlobalProxyFromEnv", "WebSocket", "CloseEvent"]) {
    Object.defineProperty(exports, name, { value: refusal(`http.${name}`), writable: true });
  }
  return Object.defineProperty(exports, "MessageEvent", { value: MessageEvent, writable: true });
}
