// Pages with a cursor in the body, and reads each customer.
const api = process.argv[2];
const targets = [];
for (let cursor = null, page; (page = await search(cursor)); cursor = page.next) {
  for (const id of page.ids) targets.push((await (await fetch(`${api}/v1/customers/${id}`)).json()).target);
  if (!page.next) break;
}
console.log(targets.join());

async function search(cursor) {
  return (await fetch(`${api}/v1/search`, { method: "POST", body: JSON.stringify({ cursor }) })).json();
}
