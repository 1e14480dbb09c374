// One web-standard handler for every platform: the tools over MCP at /mcp, and an AI SDK agent at /chat.
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs } from "ai";
import { toAiSdkTools } from "toolmint/ai-sdk";
import { createHttpHandler, sharedToken } from "toolmint/mcp";
import { type AnyTool, createToolset } from "toolmint/runtime";

export type Env = Record<string, string | undefined>;

/** Call it once: the toolset holds the cache and the connections. */
export function createHandler(tools: readonly AnyTool[], env: Env): (request: Request) => Promise<Response> {
  const toolset = createToolset(tools);
  const context = { crmUrl: env.CRM_URL, crmToken: env.CRM_TOKEN };
  const authenticate = sharedToken(env.ACCESS_TOKEN);
  const mcp = createHttpHandler(toolset, { authenticate, context, allowedHosts: env.PUBLIC_HOST?.split(",") });
  const openai = createOpenAI({ apiKey: env.OPENAI_API_KEY, baseURL: env.OPENAI_BASE_URL });

  return async (request) => {
    const { pathname } = new URL(request.url);
    if (pathname === "/mcp") return mcp.fetch(request);
    if (pathname !== "/chat") return new Response(null, { status: 404 });
    if (!(await authenticate(request))) return new Response(null, { status: 401 });
    const { text } = await generateText({
      model: openai.chat(env.MODEL ?? "gpt-5-mini"),
      prompt: await request.text(),
      tools: toAiSdkTools(toolset.startRun({ context })),
      stopWhen: stepCountIs(5),
    });
    return new Response(text);
  };
}
