// Logs in, and sends the session's cookie to a path that the answer names.
const api = process.argv[2];
const login = await fetch(`${api}/login`, { method: "POST", body: JSON.stringify({ user: "ada" }) });
const cookie = login.headers.getSetCookie()[0].split(";")[0];
const { id } = await login.json();
const repos = await (await fetch(`${api}/users/${id}/repos`, { headers: { cookie } })).json();
await fetch(`${api}/login`, { method: "DELETE", headers: { cookie } });
console.log(repos.target, repos.headers.cookie);
