// A value from the host. secure_exec_cli/ops/values.py describes its form.

import { indexOfText, parseJson, sliceText } from "./intrinsics.ts";

type StandIn = [kind: "bigint" | "bytes", sharedSteps: number, ...furtherSteps: (string | number)[]];

const REVIVERS: Record<StandIn[0], (text: string) => unknown> = {
  bigint: BigInt,
  bytes: (Uint8Array as any).fromBase64.bind(Uint8Array),
};

export function reviveValue(text: string): unknown {
  const end = indexOfText(text, "\n");
  if (end < 0) return parseJson(text);
  const root = [parseJson(sliceText(text, 0, end))];
  const standIns: StandIn[] = parseJson(sliceText(text, end));
  const path: Record<number, string | number> = { __proto__: null } as {};
  for (let i = 0; i < standIns.length; i++) {
    const standIn = standIns[i];
    let length = standIn[1];
    for (let step = 2; step < standIn.length; step++) path[length++] = standIn[step];
    let holder: any = root;
    let key: string | number = 0;
    for (let step = 0; step < length; step++) {
      holder = holder[key];
      key = path[step];
    }
    holder[key] = REVIVERS[standIn[0]](holder[key]);
  }
  return root[0];
}
