import { describe, test } from "vitest";

describe("empty", () => {});
test("keeps its verdict", () => {});
