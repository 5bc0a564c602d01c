// Inflates an index itself, and fetches the file that it names.
const http = require("node:http");
const zlib = require("node:zlib");

const api = process.argv[2];
http.get(`${api}/index.json`, { headers: { "accept-encoding": "gzip" } }, (response) => {
  const body = response.headers["content-encoding"] === "gzip" ? response.pipe(zlib.createGunzip()) : response;
  let text = "";
  body.on("data", (chunk) => (text += chunk));
  body.on("end", () => {
    const { latest } = JSON.parse(text);
    http.request(`${api}/releases/${latest}`, { method: "HEAD" }, (head) => console.log(latest, head.statusCode)).end();
  });
});
