import { inject } from "vitest";
import { aiSdk6, aiSdk7, aiSdk7Streaming } from "./ai-sdk.js";
import { langChain, langGraph } from "./langchain.js";
import { mastra } from "./mastra.js";
import { openaiAgents } from "./openai-agents.js";

/** Those whose adapter imports a peer are also run at the lowest version of its range. */
const PEERS = { langChain, langGraph, mastra };

export const DRIVERS = inject("lowest") ? PEERS : { aiSdk7, aiSdk7Streaming, aiSdk6, openaiAgents, ...PEERS };

export const eachOf = (...names) => Object.entries(DRIVERS).filter(([name]) => names.includes(name));
