// Follows Link headers, and closes each stale issue.
let url = `${process.argv[2]}/repos/octo/hello/issues`;
const closed = [];
while (url) {
  const response = await fetch(url);
  for (const issue of await response.json()) {
    if (!issue.stale) continue;
    const body = JSON.stringify({ state: "closed" });
    await fetch(`${process.argv[2]}/repos/octo/hello/issues/${issue.number}`, { method: "PATCH", body });
    closed.push(issue.number);
  }
  url = response.headers.get("link")?.match(/<([^>]+)>; rel="next"/)?.[1];
}
console.log(closed.join());
