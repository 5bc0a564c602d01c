// Acknowledges each event of a stream as it arrives.
const api = process.argv[2];
const seen = [];
let rest = "";
for await (const text of (await fetch(`${api}/events`)).body.pipeThrough(new TextDecoderStream())) {
  const lines = (rest + text).split("\n");
  rest = lines.pop();
  for (const { key } of lines.map((line) => JSON.parse(line))) {
    await fetch(`${api}/events/${key}/ack`, { method: "POST" });
    seen.push(key);
  }
}
console.log(seen.join());
