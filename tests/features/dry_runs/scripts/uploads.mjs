// Asks for an upload's address with a form, and sends a multipart body there.
const fields = new URLSearchParams({ name: "report 1.csv" });
const { url } = await (await fetch(`${process.argv[2]}/uploads`, { method: "POST", body: fields })).json();
const form = new FormData();
form.append("file", new Blob(["a,b\n1,2\n"], { type: "text/csv" }), "report.csv");
const { method, body } = await (await fetch(url, { method: "PUT", body: form })).json();
console.log(method, body.includes("1,2"));
