import { readVariable } from "../env.ts";

export default function credentials() {
  return { safeGetenv: readVariable, getTempDir: () => "/tmp" };
}
