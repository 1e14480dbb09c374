import OpenAI from "openai";
import { forOpenAIChat } from "toolmint/openai";
import { question, run } from "../assistant.js";

const client = new OpenAI();
const { tools, respond } = forOpenAIChat(run);
const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: "user", content: question }];

for (let step = 0; step < 10; step++) {
  const { choices } = await client.chat.completions.create({ model: "gpt-5.4", tools, messages });
  const [choice] = choices;
  if (!choice) break;
  if (choice.message.content) console.log(choice.message.content);
  const reply = await respond(choice);
  if (reply.messages.length === 0) break;
  messages.push(choice.message, ...reply.messages);
}
