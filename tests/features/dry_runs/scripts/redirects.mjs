// A POST becomes a GET, which leads to another origin.
const response = await fetch(`${process.argv[2]}/exports`, { method: "POST", body: "all" });
const { method, target } = await response.json();
console.log(response.redirected, method, target);
