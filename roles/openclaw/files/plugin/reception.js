// Stands before OpenClaw's A2A channel, so that each message gets its own answer. It opens nothing: every call goes on
// with its caller's token, which A2A checks again and binds to an agent.
import { createHash, timingSafeEqual } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { A2A_PATH, MAX_BODY_BYTES, RECEPTION_PATH, post } from "./a2a.js";
import { Desk } from "./desk.js";
import { messagesOf, sessionsOf } from "./transcripts.js";

const OUR_CONTEXT = /^hop\d-[0-9a-f]{16}$/;
const MESSAGE_ID = /^[\w-]{1,64}$/;
// OpenClaw loads this file anew when the plugin's settings change, and messages may be waiting then.
const desks = (globalThis[Symbol.for("clawfleet.desks")] ??= new Map());

function peerWith(token, peers) {
  const digest = (text) => createHash("sha256").update(text).digest();
  const holds = (known) => typeof known === "string" && timingSafeEqual(digest(known), digest(token));
  return token && Object.keys(peers).find((peer) => holds(peers[peer].token));
}

// Nothing, if it is too long. The rest is still read, or the caller would not see the refusal.
async function bodyOf(request) {
  const parts = [];
  let size = 0;
  for await (const part of request) if ((size += part.length) <= MAX_BODY_BYTES) parts.push(part);
  return size <= MAX_BODY_BYTES ? Buffer.concat(parts).toString() : undefined;
}

function callIn(body) {
  try {
    return JSON.parse(body) ?? {};
  } catch {
    return {};
  }
}

function isOurs(message) {
  return (
    OUR_CONTEXT.test(message?.contextId) && typeof message.messageId === "string" && MESSAGE_ID.test(message.messageId)
  );
}

// The receiver's side of a conversation, as a line needs to see it.
async function sessionFor(api, cfg, peer, contextId) {
  const { agentId, sessionKey } = api.runtime.channel.routing.resolveAgentRoute({
    cfg,
    channel: "a2a",
    peer: { kind: "direct", id: `${peer}:${contextId}` },
    parentPeer: { kind: "direct", id: peer },
    dmScope: "per-account-channel-peer",
  });
  const { resolveActiveEmbeddedRunSessionId } = await import("openclaw/plugin-sdk/agent-harness");
  return {
    isBusy: () => Boolean(resolveActiveEmbeddedRunSessionId(sessionKey)),
    async heardSince(time) {
      const session = (await sessionsOf(api, agentId)).find((one) => one.sessionKey === sessionKey);
      const messages = session?.sessionId ? await messagesOf(session) : [];
      return messages.some(({ role, at }) => role === "user" && new Date(at) >= time);
    },
  };
}

// Resolves to a function that waits for the response.
async function admit(api, request) {
  const config = api.runtime.config.current();
  const { peers = {}, replyTimeoutMs = 120_000 } = config.channels?.a2a ?? {};
  const token = /^Bearer (\S+)$/.exec(request.headers.authorization ?? "")?.[1];
  const peer = peerWith(token, peers);
  if (!peer) return async () => ({ status: 401 });
  const body = await bodyOf(request);
  if (body === undefined) return async () => ({ status: 413 });

  const toA2a = (text) => post({ address: "127.0.0.1", port: config.gateway.port, path: A2A_PATH }, token, text);
  if (!desks.has(peer)) desks.set(peer, new Desk());
  const desk = desks.get(peer);
  const { id, method, params } = callIn(body);
  const reply = (result) => ({ status: 200, text: JSON.stringify({ jsonrpc: "2.0", id, result }) });
  if (method === "GetTask" && desk.has(params?.id))
    return async () => reply(await desk.wait(params.id, replyTimeoutMs));
  if (method !== "SendMessage" || !isOurs(params?.message)) return () => toA2a(body);

  const { message } = params;
  desk.take({ ...(await sessionFor(api, config, peer, message.contextId)), post: toA2a, sleep }, message);
  return async () => reply({ task: await desk.wait(message.messageId, replyTimeoutMs) });
}

export function registerReception(api) {
  api.registerHttpRoute({
    path: RECEPTION_PATH,
    auth: "plugin",
    async handler(request, response) {
      const respond = ({ status, text = "{}" }) =>
        response.writeHead(status, { "Content-Type": "application/json" }).end(text);
      const outcome = await admit(api, request);
      // Not awaited: a reload of the plugin waits for its handlers, and gives up after a minute.
      outcome()
        .then(respond, () => respond({ status: 502 }))
        .catch(() => response.destroy());
      return true;
    },
  });
}
