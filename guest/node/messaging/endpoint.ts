// The state behind one MessagePort. There are no other threads, so both ends live in this event loop.

import { internalBinding, requireBuiltin } from "../loader.ts";
import { MessageEvent } from "./message-event.ts";

export interface Message {
  readonly data: unknown;
  readonly ports: readonly object[];
}

/** Follows the last message of a channel. */
const CLOSE = null;

// As in Node: a flood of messages must not starve timers.
const MESSAGES_PER_TURN = 1000;

const symbols = internalBinding("symbols") as Record<"oninit" | "handle_onclose", symbol>;
const DISPATCH = Symbol.for("nodejs.internal.kHybridDispatch");

type Port = Record<symbol, (...values: unknown[]) => void>;

const endpoints = new WeakMap<object, Endpoint>();

export class Endpoint {
  /** The prototype of MessagePort, which Node's library goes on to extend. */
  static portPrototype: object;

  readonly port = Object.create(Endpoint.portPrototype) as Port;
  peer: Endpoint | undefined;
  isClosed = false;
  isReferenced = false;
  #isStarted = false;
  #isScheduled = false;
  #inbox: (Message | typeof CLOSE)[] = [];

  static of(port: object): Endpoint | undefined {
    return endpoints.get(port);
  }

  constructor() {
    endpoints.set(this.port, this);
    this.port[symbols.oninit]?.();
  }

  receive(message: Message | typeof CLOSE): void {
    this.#inbox.push(message);
    this.#schedule();
  }

  /** The next message, if one is waiting. */
  take(): Message | undefined {
    return this.#inbox[0] ? (this.#inbox.shift() as Message) : undefined;
  }

  start(): void {
    this.#isStarted = true;
    this.#schedule();
  }

  stop(): void {
    this.#isStarted = false;
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.#inbox = [];
    if (this.peer) {
      this.peer.peer = undefined;
      this.peer.receive(CLOSE);
      this.peer = undefined;
    }
    later(() => this.port[symbols.handle_onclose]?.());
  }

  moveTo(successor: Endpoint): void {
    successor.peer = this.peer;
    if (this.peer) this.peer.peer = successor;
    this.peer = undefined;
    for (const message of this.#inbox) successor.receive(message);
    this.close();
  }

  #hasWork(): boolean {
    return this.#inbox.length > 0 && (this.#isStarted || this.#inbox[0] === CLOSE);
  }

  #schedule(): void {
    if (this.#isScheduled || !this.#hasWork()) return;
    this.#isScheduled = true;
    // One callback for each message, so that microtasks run between them.
    const count = Math.min(this.#inbox.length, MESSAGES_PER_TURN);
    for (let index = 0; index < count; index++) later(() => this.#deliver());
    later(() => {
      this.#isScheduled = false;
      this.#schedule();
    });
  }

  #deliver(): void {
    if (!this.#hasWork()) return;
    const message = this.take();
    if (message === undefined) return this.close();
    this.port[DISPATCH]?.(message.data, "message", new MessageEvent("message", message));
  }
}

function later(callback: () => void): void {
  requireBuiltin("timers").setImmediate(callback);
}
