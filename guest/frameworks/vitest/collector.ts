// Vitest calls a `describe` callback only after the code around it has ended, and waits for it.

import { type Callback, Group, type Mode } from "../tree.ts";

/** What a group passes on to all that it holds. */
export interface Options {
  readonly concurrent?: boolean;
  readonly fails?: boolean;
  readonly meta?: object;
  readonly repeats?: number;
  readonly retry?: number | { count?: number; delay?: number; condition?: RegExp | ((error: unknown) => boolean) };
  readonly timeout?: number;
}

/** What `vi.setConfig` has set. */
export interface Timeouts {
  testTimeout: number | undefined;
  hookTimeout: number | undefined;
}

export const NO_TIMEOUTS: Readonly<Timeouts> = { testTimeout: undefined, hookTimeout: undefined };

export class Collector {
  readonly file = new Group<Options>({});
  readonly timeouts: Timeouts = { ...NO_TIMEOUTS };
  private open: Group<Options> | undefined = this.file;
  private readonly bodies = new Map<Group<Options>, Callback>();

  /** The group that takes what `caller` declares. */
  groupFor(caller: string): Group<Options> {
    if (this.open) return this.open;
    throw new Error(`Calling the ${caller} function inside a test is not allowed. It can be only called at the top level or inside a suite function.`);
  }

  addGroup(title: string, body: Callback, mode: Mode, options: Options): void {
    this.bodies.set(new Group(options, mode, this.groupFor("suite"), title), body);
  }

  async collect(): Promise<void> {
    try {
      await this.collectInside(this.file);
    } finally {
      this.open = undefined;
    }
  }

  private async collectInside(parent: Group<Options>): Promise<void> {
    for (const child of parent.children) {
      if (!(child instanceof Group)) continue;
      this.open = child;
      await this.bodies.get(child)?.();
      await this.collectInside(child);
    }
  }
}
