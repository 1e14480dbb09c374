// Reading the AI SDK's message history: what the user wrote, and what they approved.

export interface Message {
  role: string;
  content: unknown;
}

interface Part {
  type: string;
  text?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  approvalId?: string;
  approved?: boolean;
}

interface Decision {
  approved: boolean;
  approvalId: string | undefined;
}

export function userTextIn(messages: Message[]): string[] {
  return messages
    .filter(({ role }) => role === "user")
    .flatMap((message) =>
      typeof message.content === "string"
        ? message.content
        : partsOf(message).flatMap(({ type, text }) => (type === "text" && text) || []),
    );
}

const partsOf = (message?: Message): Part[] => (Array.isArray(message?.content) ? message.content : []);

/**
 * The answer that resumed this call. Reaching `execute` proves nothing, since `toolApproval` can switch the pause
 * off. Models reuse call ids, so the answer must be the newest message, unspent, and about the same arguments.
 */
export function decisionIn(messages: Message[] = [], call: Omit<Part, "type">): Decision | undefined {
  const last = messages.at(-1);
  if (last?.role !== "tool") return undefined;
  const history = messages.flatMap(partsOf).filter((part) => part.toolCallId === call.toolCallId);
  const [asked, ...since] = history.slice(history.findLastIndex((part) => part.type === "tool-call"));
  if (asked?.toolName !== call.toolName || JSON.stringify(asked?.input) !== JSON.stringify(call.input))
    return undefined;
  if (since.some((part) => part.type === "tool-result")) return undefined;
  const requests = since.filter((part) => part.type === "tool-approval-request").map((part) => part.approvalId);
  const answer = partsOf(last).find(
    (part) => part.type === "tool-approval-response" && requests.includes(part.approvalId),
  );
  return answer && { approved: answer.approved === true, approvalId: answer.approvalId };
}
