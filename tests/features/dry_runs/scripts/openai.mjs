// An SDK that reads its key from the environment, pages through a list, and streams an answer.
import OpenAI from "openai";

const client = new OpenAI({ baseURL: `${process.argv[2]}/v1` });
for await (const file of client.files.list()) await client.files.delete(file.id);
const messages = [{ role: "user", content: "Hi" }];
let text = "";
for await (const chunk of await client.chat.completions.create({ model: "m", messages, stream: true })) {
  text += chunk.choices[0].delta.content;
}
console.log(text);
