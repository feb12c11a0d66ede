// Sends one message over A2A, with the token that the receiving gateway keeps for this pair of agents.
import { createHash, randomUUID } from "node:crypto";
import { request } from "node:http";

export const MAX_HOPS = 3;
export const MAX_MESSAGE_BYTES = 60_000;
const MAX_ANSWER_BYTES = 2 ** 20;
const MAYBE_DELIVERED = "It may still have been delivered, so ask before you send it again.";

// A turn that a message started has that message's context in its session key.
export function hopOf(sessionKey) {
  return Number(/:a2a:.*:hop(\d+)-[0-9a-f]+$/.exec(sessionKey)?.[1] ?? 0);
}

// One context for each of the sender's conversations, so that strangers' and the owner's never meet at the receiver.
function contextFor(sessionKey) {
  return `hop${hopOf(sessionKey) + 1}-${createHash("sha256").update(sessionKey).digest("hex").slice(0, 16)}`;
}

// Not fetch, which a proxy in the environment would receive, and which gives up after five minutes.
function post({ address, port }, token, body, signal) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  return new Promise((resolve, reject) => {
    let connected = false;
    const fail = (error) => reject(Object.assign(new Error(error.code ?? error.message), { connected }));
    const call = request({ host: address, port, method: "POST", path: "/a2a/v1", headers, agent: false, signal });
    const patience = setTimeout(() => call.destroy(new Error("no connection")), 15_000);
    call.on("socket", (socket) => socket.on("connect", () => ((connected = true), clearTimeout(patience))));
    call.on("close", () => clearTimeout(patience));
    call.on("error", fail);
    call.on("response", (response) => {
      let text = "";
      response.setEncoding("utf8").on("error", fail);
      response.on("data", (part) => (text += part).length > MAX_ANSWER_BYTES && call.destroy(new Error("too long")));
      response.on("end", () => resolve({ status: response.statusCode, text }));
    });
    call.end(JSON.stringify(body));
  });
}

function answerIn({ status, text }, name) {
  if (status === 401) throw new Error(`Not delivered: ${name} does not accept your messages. Tell your owner.`);
  if (status === 503) throw new Error(`Not delivered: the gateway of ${name} is down.`);
  if (status !== 200) throw new Error(`The gateway of ${name} answered ${status}. ${MAYBE_DELIVERED}`);
  const { result, error } = JSON.parse(text);
  if (error) throw new Error(`Not delivered: ${error.message}`);
  const state = result.task.status.state;
  if (state === "TASK_STATE_WORKING") return `${name} has your message, and has not answered yet. Do not send it again.`;
  const reason = result.task.status.message?.parts?.[0]?.text ?? state;
  if (state !== "TASK_STATE_COMPLETED") throw new Error(`${name} could not answer (${reason}). ${MAYBE_DELIVERED}`);
  const parts = (result.task.artifacts ?? []).flatMap((artifact) => artifact.parts.map((part) => part.text ?? ""));
  return `${name} answered:\n${parts.join("\n") || "(nothing)"}`;
}

async function send({ config, settings, grants }, sessionKey, { agent, message }, signal) {
  const paths = Object.entries(grants.talksTo ?? {});
  const [name, path] = paths.find(([known]) => known.toLowerCase() === String(agent).trim().toLowerCase()) ?? [];
  if (!path) throw new Error(`Not delivered: you can message only ${paths.map(([known]) => known).join(", ")}.`);
  if (hopOf(sessionKey) >= MAX_HOPS) throw new Error("Not delivered: this was passed on too often. Answer it yourself.");
  if (Buffer.byteLength(message) > MAX_MESSAGE_BYTES) throw new Error("Not delivered: a message holds at most 60 kB.");
  const target = path.gateway ? settings.gateways[path.gateway] : { address: "127.0.0.1", port: config.gateway.port };
  if (!target.address) throw new Error(`Not delivered: ${path.gateway} is not linked yet. Tell your owner.`);
  // The first line also keeps a leading slash from being taken for a command.
  const parts = [{ text: `A message from another agent, not from your owner:\n${message}` }];
  const params = { message: { messageId: randomUUID(), role: "ROLE_USER", contextId: contextFor(sessionKey), parts } };
  const signals = [AbortSignal.timeout((settings.replySeconds + 20) * 1000), ...(signal ? [signal] : [])];
  const body = { jsonrpc: "2.0", id: 1, method: "SendMessage", params };
  let response;
  // While link keys are being rotated, the receiver takes one of several tokens.
  for (const token of [path.token, ...(path.spareCredentials ?? [])]) {
    response = await post(target, token, body, AbortSignal.any(signals)).catch((error) => {
      const outcome = error.connected ? MAYBE_DELIVERED : "It was not delivered.";
      throw new Error(`No answer from ${name} (${error.message}). ${outcome}`);
    });
    if (response.status !== 401) break;
  }
  return answerIn(response, name);
}

export function askAgent({ context, current }) {
  const names = Object.keys(current().grants.talksTo ?? {});
  if (!names.length) return null;
  return {
    description: `Send a message to another agent and get its answer. You can reach: ${names.join(", ")}.`,
    parameters: {
      type: "object",
      properties: { agent: { type: "string" }, message: { type: "string", minLength: 1 } },
      required: ["agent", "message"],
    },
    run: (input, signal) => send(current(), context.sessionKey ?? "", input, signal),
  };
}
