// An agent's conversations, as OpenClaw keeps them.
import { eitherForm } from "./sdk.js";

export async function sessionsOf(api, agentId) {
  return (await eitherForm(api.runtime.agent.session, "listSessionEntries", { agentId, readConsistency: "latest" }))
    .map(({ sessionKey, entry }) => ({ agentId, sessionKey, sessionId: entry.sessionId, at: entry.updatedAt ?? 0 }))
    .sort((one, other) => other.at - one.at);
}

function textOf(content) {
  return typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");
}

// What was said, without tool calls and their results.
export async function messagesOf({ agentId, sessionKey, sessionId }) {
  const { readVisibleSessionTranscriptMessageEntries } = await import("openclaw/plugin-sdk/session-transcript-runtime");
  const entries = await readVisibleSessionTranscriptMessageEntries({ agentId, sessionKey, sessionId });
  return entries
    .filter(({ role }) => role === "user" || role === "assistant")
    .map(({ role, message, createdAt }) => ({ role, at: createdAt, text: textOf(message.content) }))
    .filter(({ text }) => text);
}
