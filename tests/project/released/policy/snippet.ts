import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { twice } from "./lib/twice.ts";

const refusal = (attempt: () => unknown) =>
  (async () => attempt())().then(
    () => "allowed",
    (error) => error.code,
  );

const headers = { one: process.env.FROM_ENV, two: process.env.FROM_FILE };
const echo = await (await fetch("https://api.example/v1/echo", { headers })).json();
fs.writeFileSync("/out/copy.csv", fs.readFileSync("/data/table.csv"));

export default {
  env: { ...process.env },
  echoed: [echo.headers.one, echo.headers.two],
  inside: (await fetch("http://db.inside.example/", { method: "POST" })).status,
  module: twice(21),
  command: await host.describe({ n: 1 }),
  server: await tracker.search_issues({ query: "q" }),
  tool: execFileSync("greet", ["Ada"], { encoding: "utf8" }),
  refused: {
    path: await refusal(() => fetch("https://api.example/v2/")),
    deny: await refusal(() => fetch("https://api.example/v1/admin")),
    method: await refusal(() => fetch("http://db.inside.example/")),
    write: await refusal(() => fs.writeFileSync("/data/new", "")),
    serverTool: await refusal(() => tracker.delete_all({})),
  },
};
