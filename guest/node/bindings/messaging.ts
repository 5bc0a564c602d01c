import { unsupported } from "../../core/errors.ts";
import { codedError } from "../coded-error.ts";
import { internalBinding } from "../loader.ts";
import { innerRefusal } from "../refusal.ts";
import { clone } from "../messaging/clone.ts";
import { Endpoint } from "../messaging/endpoint.ts";
import { dataCloneError, DOMException } from "../messaging/host-objects.ts";

export default function messaging() {
  const symbols = internalBinding("symbols") as { no_message_symbol: symbol };
  Endpoint.portPrototype = MessagePort.prototype;
  for (const name of ["postMessage", "start", "close", "ref", "unref", "hasRef"]) {
    Object.defineProperty(MessagePort.prototype, name, { enumerable: true });
  }
  return {
    DOMException,
    structuredClone: (value: unknown, options?: { transfer?: unknown[] }) => clone(value, options?.transfer ?? []).data,
    MessageChannel,
    MessagePort,
    stopMessagePort: (port: object) => endpointOf(port).stop(),
    receiveMessageOnPort(port: object): unknown {
      const message = endpointOf(port).take();
      return message === undefined ? symbols.no_message_symbol : message.data;
    },
    broadcastChannel: innerRefusal("BroadcastChannel"),
    moveMessagePortToContext(): never {
      throw unsupported("worker_threads.moveMessagePortToContext");
    },
    setDeserializerCreateObjectFunction() {}, // host-objects.ts finds the classes itself
  };
}

class MessageChannel {
  readonly port1: object;
  readonly port2: object;

  constructor() {
    const [first, second] = [new Endpoint(), new Endpoint()];
    first.peer = second;
    second.peer = first;
    this.port1 = first.port;
    this.port2 = second.port;
  }
}

class MessagePort {
  constructor() {
    throw codedError(TypeError, "ERR_CONSTRUCT_CALL_INVALID", "Constructor cannot be called");
  }

  postMessage(...values: [value?: unknown, transfer?: unknown]): void {
    const endpoint = endpointOf(this);
    if (values.length === 0) throw codedError(TypeError, "ERR_MISSING_ARGS", "Not enough arguments to MessagePort.postMessage");
    const transferList = readTransferList(values[1]);
    if (transferList.includes(this)) throw dataCloneError("Transfer list contains source port");
    const { data, transferred } = clone(values[0], transferList);
    endpoint.peer?.receive({ data, ports: transferred.filter((object) => Endpoint.of(object)) });
  }

  start(): void {
    endpointOf(this).start();
  }

  close(): void {
    endpointOf(this).close();
  }

  // The flag is only reported. Once the loop is idle nothing could send a message, so no port keeps a run alive.
  ref(): void {
    endpointOf(this).isReferenced = true;
  }

  unref(): void {
    endpointOf(this).isReferenced = false;
  }

  hasRef(): boolean | undefined {
    const endpoint = endpointOf(this);
    return endpoint.isClosed ? undefined : endpoint.isReferenced;
  }
}

function endpointOf(port: object): Endpoint {
  const endpoint = Endpoint.of(port);
  if (endpoint === undefined) throw new TypeError("Illegal invocation");
  return endpoint;
}

function readTransferList(argument: unknown): unknown[] {
  if (argument === undefined || argument === null) return [];
  if (isIterable(argument)) return [...argument];
  if (typeof argument !== "object") {
    throw codedError(TypeError, "ERR_INVALID_ARG_TYPE", "Optional transferList argument must be an iterable");
  }
  const { transfer = [] } = argument as { transfer?: unknown };
  if (isIterable(transfer)) return [...transfer];
  throw codedError(TypeError, "ERR_INVALID_ARG_TYPE", "Optional options.transfer argument must be an iterable");
}

function isIterable(value: unknown): value is Iterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.iterator in value;
}
