// From the tool to the reception and on to A2A, over HTTP on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text as textOf } from "node:stream/consumers";
import { test } from "node:test";
import { A2a, sessionKeyOf } from "./a2a-stand-in.mjs";
import { A2A_PATH, MAX_BODY_BYTES, RECEPTION_PATH, post, rpc } from "./plugin/a2a.js";
import { askAgent } from "./plugin/ask.js";
import { registerReception } from "./plugin/reception.js";

async function setUp(context, replyTimeoutMs = 20_000) {
  const a2a = new A2a();
  globalThis.busySessions = a2a.busy;
  const peers = { near: { token: "token-near" }, other: { token: "token-other" } };
  const config = { gateway: {}, channels: { a2a: { peers, replyTimeoutMs } } };
  let reception;
  registerReception({
    registerHttpRoute: ({ handler }) => (reception = handler),
    runtime: {
      config: { current: () => config },
      channel: { routing: { resolveAgentRoute: ({ peer }) => ({ sessionKey: sessionKeyOf(peer.id) }) } },
    },
  });
  const server = createServer(async (request, response) => {
    if (request.url === RECEPTION_PATH) return reception(request, response);
    const peer = Object.keys(peers).find((name) => request.headers.authorization === `Bearer ${peers[name].token}`);
    if (request.url !== A2A_PATH || !peer) return response.writeHead(peer ? 404 : 401).end();
    response.end(JSON.stringify(await a2a.call(peer, await textOf(request))));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  context.after(() => server.close());
  config.gateway.port = server.address().port;
  const ask = (input, { sessionKey = "agent:near:main", path = peers.near, signal } = {}) => {
    const current = () => ({ config, settings: { replySeconds: 20 }, grants: { talksTo: { far: path } } });
    return askAgent({ context: { sessionKey }, current }).run({ agent: "far", ...input }, signal);
  };
  const call = (token, body) => post({ address: "127.0.0.1", ...config.gateway, path: RECEPTION_PATH }, token, body);
  return { a2a, config, peers, ask, call };
}

const ticketIn = (text) => JSON.parse(/\{.*\}/.exec(text)[0]).ticket;

test("twenty questions at once from two conversations each get their own answer", async (context) => {
  const { a2a, ask } = await setUp(context);
  const numbers = [...Array(20).keys()];
  const asked = numbers.map((number) =>
    ask({ message: `w${number} ${(number * 7) % 30}` }, { sessionKey: `s${number % 2}` }),
  );
  const wanted = numbers.map((number) => `far answered:\nw${number}`);
  assert.deepEqual(await Promise.all(asked), wanted);
  assert.equal(new Set(a2a.heard.map(({ session }) => session)).size, 2);
});

test("a conversation has the session that earlier releases gave it", async (context) => {
  const { a2a, ask } = await setUp(context);
  await ask({ message: "one" });
  await ask({ message: "two" });
  const session = "agent:far:a2a:default:direct:near:hop1-4e741d4c9d1fa0fd";
  assert.deepEqual(a2a.heard, [
    { session, word: "one" },
    { session, word: "two" },
  ]);
});

test("a late answer is fetched by the conversation that asked, and by no other", async (context) => {
  const { config, peers, ask } = await setUp(context, 20);
  const late = ticketIn(await ask({ message: "late 600" }));
  const behind = ticketIn(await ask({ message: "behind" }));
  assert.match(await ask({ ticket: late }), /has not answered yet/);
  config.channels.a2a.replyTimeoutMs = 20_000;
  assert.equal(await ask({ ticket: behind }), "far answered:\nbehind");
  assert.equal(await ask({ ticket: late, message: "" }), "far answered:\nlate");
  await assert.rejects(ask({ ticket: late }, { sessionKey: "agent:near:stranger" }), /no such ticket/);
  await assert.rejects(ask({ ticket: late }, { path: peers.other }), /no such ticket/);
  await assert.rejects(ask({ ticket: "made-up" }), /no such ticket/);
});

test("a call that is cut off still names its ticket", async (context) => {
  const { a2a, ask } = await setUp(context);
  const cut = new AbortController();
  a2a.heard.push = () => cut.abort();
  const error = await ask({ message: "whole 50" }, { signal: cut.signal }).catch((found) => found);
  assert.equal(await ask({ ticket: ticketIn(error.message) }), "far answered:\nwhole");
});

test("a wrong token reaches nothing, and a spare one is tried", async (context) => {
  const { a2a, peers, ask } = await setUp(context);
  await assert.rejects(ask({ message: "no" }, { path: { token: "wrong" } }), /does not accept your messages/);
  assert.deepEqual(a2a.heard, []);
  const path = { token: "wrong", spareCredentials: [peers.near.token] };
  assert.equal(await ask({ message: "yes" }, { path }), "far answered:\nyes");
});

test("a call needs a message or a ticket, and not both", async (context) => {
  const { ask } = await setUp(context);
  for (const input of [{}, { message: "a", ticket: "b" }])
    await assert.rejects(ask(input), /either a message or a ticket/);
});

test("other clients' calls go to A2A as they are, up to its size limit", async (context) => {
  const { a2a, peers, call } = await setUp(context);
  const body = rpc("SendMessage", { message: { contextId: "theirs", parts: [{ text: "hello" }] } });
  const { task } = JSON.parse((await call(peers.near.token, body)).text).result;
  assert.deepEqual(task, a2a.tasks.get(task.id).task);
  assert.equal((await call(peers.near.token, body.padEnd(MAX_BODY_BYTES + 1))).status, 413);
});
