import type { CreateFrameworks } from "./contract.ts";

const none = { globals: {}, modules: {}, hasTests: () => false, run: async () => {}, takeUncaught: () => false };
export default (() => ({ jest: none, vitest: none })) satisfies CreateFrameworks;
