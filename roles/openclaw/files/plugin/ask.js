// Sends one message over A2A, with the token that the receiving gateway keeps for this pair of agents.
import { createHash, randomUUID } from "node:crypto";
import { A2A_PATH, COMPLETED, NO_SUCH_TASK, RECEPTION_PATH, REJECTED, WORKING, post, replyIn, rpc } from "./a2a.js";

export const MAX_HOPS = 3;
export const MAX_MESSAGE_BYTES = 60_000;

// A turn that a message started has that message's context in its session key.
export function hopOf(sessionKey) {
  return Number(/:a2a:.*:hop(\d+)-[0-9a-f]+$/.exec(sessionKey)?.[1] ?? 0);
}

// One context for each of the sender's conversations, so that strangers' and the owner's never meet at the receiver.
function contextFor(sessionKey) {
  return `hop${hopOf(sessionKey) + 1}-${createHash("sha256").update(sessionKey).digest("hex").slice(0, 16)}`;
}

function receiverCalled(agent, { config, settings, grants }) {
  const paths = Object.entries(grants.talksTo ?? {});
  const [name, path] = paths.find(([known]) => known.toLowerCase() === String(agent).trim().toLowerCase()) ?? [];
  if (!path) throw new Error(`Not delivered: you can message only ${paths.map(([known]) => known).join(", ")}.`);
  const target = path.gateway
    ? { ...settings.gateways[path.gateway], path: A2A_PATH }
    : { address: "127.0.0.1", port: config.gateway.port, path: RECEPTION_PATH };
  if (!target.address) throw new Error(`Not delivered: ${path.gateway} is not linked yet. Tell your owner.`);
  // While link keys are being rotated, the receiver takes one of several tokens.
  return { name, target, tokens: [path.token, ...(path.spareCredentials ?? [])], seconds: settings.replySeconds + 20 };
}

function howToFetch(name, ticket) {
  return `call ask_agent with ${JSON.stringify({ agent: name, ticket })}`;
}

// `refused` and `unsure` are what the agent is told when the call did not get there, or may have.
async function call({ name, target, tokens, seconds }, body, signal, { refused, unsure }) {
  const signals = AbortSignal.any([AbortSignal.timeout(seconds * 1000), ...(signal ? [signal] : [])]);
  for (const token of tokens) {
    const { status, text } = await post(target, token, body, signals).catch((error) => {
      if (error.connected) throw new Error(`No answer from ${name} (${error.message}). ${unsure}`);
      throw new Error(`${refused}: the gateway of ${name} cannot be reached (${error.message}).`);
    });
    if (status === 200) return replyIn(text);
    if (status === 404) throw new Error(`${refused}: the gateway of ${name} takes no messages now. Tell your owner.`);
    if (status === 503) throw new Error(`${refused}: the gateway of ${name} is down.`);
    if (status !== 401) throw new Error(`The gateway of ${name} answered ${status}. ${unsure}`);
  }
  throw new Error(`${refused}: ${name} does not accept your messages. Tell your owner.`);
}

function answerIn({ id, status, artifacts }, name) {
  if (status.state === WORKING) {
    return `${name} has your message, and has not answered yet. Do not send it again. For the answer, ${howToFetch(name, id)}.`;
  }
  const reason = status.message?.parts?.[0]?.text ?? status.state;
  if (status.state === REJECTED) throw new Error(`Not delivered to ${name}: ${reason}`);
  if (status.state !== COMPLETED) {
    throw new Error(
      `${name} gave no answer (${reason}). It may have read your message, so ask before you send it again.`,
    );
  }
  const parts = (artifacts ?? []).flatMap((artifact) => artifact.parts.map((part) => part.text ?? ""));
  return `${name} answered:\n${parts.join("\n") || "(nothing)"}`;
}

async function send(receiver, sessionKey, message, signal) {
  if (hopOf(sessionKey) >= MAX_HOPS)
    throw new Error("Not delivered: this was passed on too often. Answer it yourself.");
  if (Buffer.byteLength(message) > MAX_MESSAGE_BYTES) throw new Error("Not delivered: a message holds at most 60 kB.");
  // The first line also keeps a leading slash from being taken for a command.
  const parts = [{ text: `A message from another agent, not from your owner:\n${message}` }];
  // The receiver makes this the ticket, so it is known even if the connection breaks.
  const messageId = randomUUID();
  const body = rpc("SendMessage", {
    message: { messageId, role: "ROLE_USER", contextId: contextFor(sessionKey), parts },
  });
  const unsure = `It may still have been delivered. Before you send it again, ${howToFetch(receiver.name, messageId)}.`;
  const { task, error } = await call(receiver, body, signal, { refused: "Not delivered", unsure });
  if (error) throw new Error(`Not delivered: ${error.message}`);
  return answerIn(task, receiver.name);
}

async function fetchAnswer(receiver, sessionKey, ticket, signal) {
  const words = { refused: "Not fetched", unsure: "Try the ticket again later." };
  const { task, error } = await call(receiver, rpc("GetTask", { id: ticket }), signal, words);
  if (error && error.code !== NO_SUCH_TASK) throw new Error(`Not fetched: ${error.message}`);
  // The receiver keeps agents apart, but only this end knows which of an agent's conversations is asking.
  if (task?.contextId === contextFor(sessionKey)) return answerIn(task, receiver.name);
  throw new Error(
    `${receiver.name} has no such ticket from this conversation. A ticket ends after a day, or when that gateway restarts.`,
  );
}

async function ask(current, sessionKey, { agent, message, ticket }, signal) {
  const receiver = receiverCalled(agent, current);
  if (!message === !ticket) throw new Error("Not delivered: give either a message or a ticket.");
  return message ? send(receiver, sessionKey, message, signal) : fetchAnswer(receiver, sessionKey, ticket, signal);
}

export function askAgent({ context, current }) {
  const names = Object.keys(current().grants.talksTo ?? {});
  if (!names.length) return null;
  return {
    description: `Send a message to another agent and get its answer. You can reach: ${names.join(", ")}.`,
    parameters: {
      type: "object",
      properties: {
        agent: { type: "string" },
        message: { type: "string" },
        ticket: {
          type: "string",
          description: "In place of a message: waits for an answer that was not ready before.",
        },
      },
      required: ["agent"],
    },
    run: (input, signal) => ask(current(), context.sessionKey ?? "", input, signal),
  };
}
