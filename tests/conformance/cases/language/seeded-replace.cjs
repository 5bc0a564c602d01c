// Replacing every match with plain text takes a shorter way, unless the snippet could tell.
let seed = 3;
const random = (n) => ((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) >>> 8) % n;
const pick = (items) => items[random(items.length)];
const hash = require("node:crypto").createHash("sha256");
const LETTERS = [[...'aab" \né'], [...'aab" \né東😀']];
const PATTERNS = ["a", '""', "a*", "(a)|(b)", "^", "$", "(?:)", ".", "\\s+", "[^a]", "(?<=a)b?", "(?<n>A){2}", "😀"];

for (let round = 0; round < 2000; round++) {
  const letters = pick(LETTERS);
  const text = Array.from({ length: random(pick([6, 200])) }, () => pick(letters)).join("");
  const pattern = new RegExp(pick(PATTERNS), pick(["g", "g", "gi", "gm", "gs", "gu", "gv", "gd", "gy"]));
  pattern.lastIndex = random(3);
  /(z)/.test("z");
  const replaced = text.replace(pattern, pick(["-", '"', "東京", "$$", "$1"]));
  hash.update([replaced, pattern.lastIndex, RegExp.lastMatch, RegExp.$1, RegExp.leftContext].join("|"), "utf16le");
}
console.log(hash.digest("hex"));

const replaceWith = (pattern) => {
  try {
    return "aba".replace(pattern, "-");
  } catch (error) {
    return error.name;
  }
};
console.log(replaceWith(Object.freeze(/a/g)), replaceWith(Object.assign(/a/g, { exec: () => null })));
for (const [name, value] of [["exec", () => null], ["global", false]]) {
  const before = Object.getOwnPropertyDescriptor(RegExp.prototype, name);
  let calls = 0;
  Object.defineProperty(RegExp.prototype, name, { get: () => (calls++, value), configurable: true });
  const replaced = replaceWith(/a/g);
  Object.defineProperty(RegExp.prototype, name, before);
  console.log(name, replaced, calls > 0);
}
