// Reading another agent's conversations: a grant of its own, which talking does not imply.
import { messagesOf, sessionsOf } from "./transcripts.js";

const MAX_LISTED = 50;
const MAX_CHARACTERS = 40_000;

async function read(api, allowed, { agent, session }) {
  if (!allowed.includes(agent)) throw new Error(`You can read only ${allowed.join(", ")}.`);
  const sessions = await sessionsOf(api, agent);
  const keys = sessions.slice(0, MAX_LISTED).map(({ sessionKey }) => sessionKey);
  const chosen = session ? sessions.find(({ sessionKey }) => sessionKey === session) : sessions[0];
  const listing = `Conversations of ${agent}, newest first: ${keys.join(", ") || "none"}`;
  if (!chosen) return listing;
  const lines = (await messagesOf(chosen)).map(({ role, text }) => `${role}: ${text}`);
  return `${listing}\n\nThe end of ${chosen.sessionKey}:\n${lines.join("\n").slice(-MAX_CHARACTERS)}`;
}

export function readAgentHistory({ api, current }) {
  const allowed = () => current().grants.reads ?? [];
  if (!allowed().length) return null;
  return {
    description: `Read the newest conversation of another agent, or the given one. You can read: ${allowed().join(", ")}.`,
    parameters: {
      type: "object",
      properties: { agent: { type: "string" }, session: { type: "string" } },
      required: ["agent"],
    },
    run: (input) => read(api, allowed(), input),
  };
}
