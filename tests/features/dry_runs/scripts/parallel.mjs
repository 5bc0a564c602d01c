// Reads every member's repositories at once.
const api = process.argv[2];
const names = await (await fetch(`${api}/members`)).json();
const answers = await Promise.all(names.map(async (name) => (await fetch(`${api}/users/${name}/repos`)).json()));
console.log(answers.map(({ target }) => target.split("/")[2]).join());
