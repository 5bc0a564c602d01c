// One call in the code may stand for several in a run: one for each element of a list, and for each caller.

import type { Span } from "./host.ts";
import type { Value } from "./scopes.ts";
import type { Text } from "./texts.ts";

const MOST_CASES = 256;

/** One choice for each loop and function that an expression depends on, so that no two callers' arguments are mixed. */
export class Case {
  /** The call in question, and then the chosen callers that lead to it. With none, no choice is made. */
  readonly calls: Span[];
  /** The texts that depend on a choice. */
  readonly texts = new Map<Value, Text>();
  readonly #picks: number[];
  readonly #counts: number[] = [];
  readonly #chosen = new Map<object, number>();

  constructor(calls: Span[] = [], picks: number[] = []) {
    this.calls = calls;
    this.#picks = picks;
  }

  /** Each combination in turn, as an odometer goes. What a case chose decides the next, so use it before asking for that. */
  static *all(call: Span): Generator<Case> {
    const picks: number[] = [];
    for (let count = 0; count < MOST_CASES; count++) {
      const current = new Case([call], picks);
      yield current;
      while (picks.length && ++picks[picks.length - 1] >= current.#counts[picks.length - 1]) picks.pop();
      if (!picks.length) return;
    }
    yield new Case(); // the rest are unknown
  }

  /** One of `count` options, and the same each time that it is asked about `subject`. */
  choose(subject: object, count: number): number {
    if (!this.#chosen.has(subject)) this.#chosen.set(subject, (this.#picks[this.#counts.push(count) - 1] ??= 0));
    return this.#chosen.get(subject)!;
  }
}
