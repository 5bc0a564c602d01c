import { Clock } from "./clock.ts";
import type { CreateFrameworks } from "./contract.ts";
import { createJest } from "./jest/framework.ts";
import { createVitest } from "./vitest/framework.ts";

const createFrameworks: CreateFrameworks = (runtime) => {
  const clock = new Clock(runtime);
  const jest = createJest(runtime, clock);
  const vitest = createVitest(runtime, clock);
  // A file with no import may be Vitest's, and is run as Jest unless its project says otherwise.
  jest.globals.vi = vitest.globals.vi;
  return { jest, vitest };
};

export default createFrameworks;
