// After an upgrade: uses the plugin's own tools once. A message with the asker's word is answered in the model's place.
import { askAgent } from "./ask.js";
import { currentFor } from "./granted-tool.js";
import { messagesOf, sessionsOf } from "./transcripts.js";

const KEPT_MS = 600_000;
// OpenClaw can load this file more than once.
const awaited = (globalThis[Symbol.for("clawfleet.words")] ??= new Set());

export function echo({ cleanedBody }) {
  const word = [...awaited].find((one) => cleanedBody?.includes(one));
  return word && { handled: true, reply: { text: `echo-${word}` } };
}

// Another gateway may be down, or not upgraded yet, so only a path within this one counts.
async function sendOnce(api, agents, word) {
  const paths = agents.flatMap((agentId) => {
    const current = currentFor(api, agentId);
    const local = Object.entries(current().grants.talksTo ?? {}).filter(([, path]) => !path.gateway);
    return local.map(([receiver]) => ({ agentId, current, receiver }));
  });
  if (!paths.length) return;
  const [{ agentId, current, receiver }] = paths;
  const tool = askAgent({ context: { sessionKey: `agent:${agentId}:clawfleet-proof` }, current });
  const answer = await tool.run({ agent: receiver, message: word });
  if (!answer.includes(`echo-${word}`)) throw new Error(`${agentId} was told: ${answer.slice(0, 300)}`);
}

async function readOnce(api, agents) {
  for (const agentId of agents) {
    const newest = (await sessionsOf(api, agentId)).find(({ sessionId }) => sessionId);
    if (newest) await messagesOf(newest);
  }
}

export async function prove(api, word) {
  awaited.add(word);
  setTimeout(() => awaited.delete(word), KEPT_MS).unref();
  const agents = Object.keys(api.runtime.config.current().agents?.entries ?? {});
  const trials = { ask_agent: sendOnce, read_agent_history: readOnce };
  const faults = [];
  for (const [tool, trial] of Object.entries(trials)) {
    await trial(api, agents, word).catch((error) => faults.push(`${tool} does not work: ${error.message}`));
  }
  return faults;
}

export function registerProof(api) {
  api.on("before_agent_reply", echo);
  api.registerHttpRoute({
    path: "/clawfleet/proof",
    auth: "gateway",
    async handler(request, response) {
      const word = new URL(request.url, "http://gateway").searchParams.get("word") ?? "";
      const faults = /^[0-9a-f]{32}$/.test(word) ? await prove(api, word) : ["the word is not 32 hex digits"];
      response.setHeader("Content-Type", "application/json");
      response.end(JSON.stringify({ faults }));
      return true;
    },
  });
}
