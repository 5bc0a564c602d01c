// Prints, as JSON, each declaration file that a snippet is checked against, without comments or indentation.

const fs = require("node:fs");
const path = require("node:path");

const packages = fs.realpathSync(process.argv[2]);
const ts = require(path.join(packages, "typescript"));

const TEST_ENTRIES = ["@types/jest/index.d.ts", "@jest/globals/build/index.d.ts", "vitest/globals.d.ts"];
const PACKAGE_NAME = /^(@[^/]+\/)?[^/]+/;

const options = { lib: ["lib.esnext.d.ts"], types: [], moduleResolution: ts.ModuleResolutionKind.Bundler };
const printer = ts.createPrinter({ removeComments: true });

function read(entries, known = {}) {
  const program = ts.createProgram(entries.map((entry) => path.join(packages, entry)), options);
  const files = {};
  for (const file of program.getSourceFiles()) {
    const name = path.relative(packages, file.fileName);
    if (name.startsWith("..") || name in known) continue;
    files[name] = printer.printFile(file).replace(/^ +/gm, "");
  }
  return files;
}

const runtime = read(["@types/node/index.d.ts"]);
const testing = read(TEST_ENTRIES, runtime);
for (const name of Object.keys(testing)) {
  const manifest = `${PACKAGE_NAME.exec(name)[0]}/package.json`;
  const { type, main, types, exports } = require(path.join(packages, manifest));
  testing[manifest] = JSON.stringify({ type, main, types, exports });
}
console.log(JSON.stringify({ runtime, testing }));
