// Prints, as JSON, each declaration file that a snippet is checked against, without comments or indentation.

const fs = require("node:fs");
const path = require("node:path");

const packages = fs.realpathSync(process.argv[2]);
const ts = require(path.join(packages, "typescript"));

const TEST_ENTRIES = ["@types/jest/index.d.ts", "@jest/globals/build/index.d.ts", "vitest/globals.d.ts"];
// What a test can touch. The rest describes configuration and reporters, and becomes `any`.
const TEST_PACKAGE =
  /^(@jest\/(environment|expect|fake-timers|globals|types)|@types\/(chai|jest)|@vitest\/\w+|expect|expect-type|jest-(matcher-utils|mock|snapshot)|vitest)\//;

const options = { lib: ["lib.esnext.d.ts"], types: [], moduleResolution: ts.ModuleResolutionKind.Bundler };
const printer = ts.createPrinter({ removeComments: true });

function read(entries, isWanted) {
  const program = ts.createProgram(entries.map((entry) => path.join(packages, entry)), options);
  const files = {};
  for (const file of program.getSourceFiles()) {
    const name = path.relative(packages, file.fileName);
    if (isWanted(name)) files[name] = printer.printFile(file).replace(/^ +/gm, "");
  }
  return files;
}

const runtime = read(["@types/node/index.d.ts"], (name) => !name.startsWith(".."));
const testing = read(TEST_ENTRIES, (name) => TEST_PACKAGE.test(name));
for (const name of Object.keys(testing)) {
  const manifest = `${TEST_PACKAGE.exec(name)[1]}/package.json`;
  const { type, main, types, exports } = require(path.join(packages, manifest));
  testing[manifest] = JSON.stringify({ type, main, types, exports });
}
console.log(JSON.stringify({ runtime, testing }));
