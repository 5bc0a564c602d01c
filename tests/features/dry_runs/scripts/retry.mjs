// Waits as told after a 429, and then follows the job that it started.
const api = process.argv[2];
let tries = 1;
let response;
while ((response = await fetch(`${api}/jobs`, { method: "POST", body: "{}" })).status === 429) {
  await new Promise((resolve) => setTimeout(resolve, 1000 * response.headers.get("retry-after")));
  tries++;
}
const job = await fetch(new URL(response.headers.get("location"), api));
console.log(tries, (await job.json()).target);
