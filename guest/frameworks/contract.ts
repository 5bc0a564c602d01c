// What the frameworks get from the runtime, and what they give it. They are bundled and compiled apart from it.

export type FrameworkName = "jest" | "vitest";
export type Status = "passed" | "failed" | "skipped";

export interface Runtime {
  /** The real global object. In this bundle `globalThis` is a copy, so that no library's state is within a candidate's reach. */
  readonly global: typeof globalThis;
  /** Milliseconds, whatever the tests have faked. */
  now(): number;
  /** Call back after a real delay. Gives the way to cancel that. */
  later(callback: () => void, delayMs: number): () => void;
  /** The error for something that the real framework has and we lack. */
  unsupported(feature: string): Error;
  /** False for a function that a candidate may have made or chosen. */
  isTrusted(method: unknown): boolean;

  /** List tests, each by the titles of its groups and then its own. Gives the first one's number. The others follow it. */
  declare(titles: string[][]): number;
  finish(test: number, status: Status, errors: unknown[], durationMs: number): void;
  /** A failure that belongs to no test, as in an `afterAll` hook. */
  fail(error: unknown): void;
  /** A matcher held. */
  notePassed(): void;
  /** A matcher is about to throw `error`, or to reject with it. */
  noteFailed(error: unknown): void;
}

export interface Framework {
  /** What a test file can use with no import. */
  readonly globals: Record<string, unknown>;
  /** What it can import, by specifier. */
  readonly modules: Record<string, object>;
  /** What the tool adds to a project's `process.env`. */
  readonly variables: Record<string, string>;
  /** What it adds to the `import.meta` of a project's modules. */
  importMeta?(): object;
  /** Whether the file has declared a test or a group so far. */
  hasTests(): boolean;
  /** Run the declared tests whose names match. It never rejects. */
  run(pattern: RegExp | undefined): Promise<void>;
  /** Fail the test or hook that is running with an error that nothing caught. False if none is. */
  takeUncaught(error: unknown): boolean;
}

/** The default export of main.ts. It is called once, while the snapshot is made. */
export type CreateFrameworks = (runtime: Runtime) => Record<FrameworkName, Framework>;
