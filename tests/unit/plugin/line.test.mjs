import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { A2a, sessionKeyOf } from "./a2a-stand-in.mjs";
import { Desk, KEPT_MS, MAX_TICKETS } from "./plugin/desk.js";
import { Line, MAX_WAITING } from "./plugin/line.js";

const CONTEXT = "hop1-0123456789abcdef";
const SESSION = sessionKeyOf(`near:${CONTEXT}`);
const message = (text) => ({ messageId: randomUUID(), contextId: CONTEXT, parts: [{ text }] });
const said = (task) => (task.artifacts?.[0] ?? task.status.message).parts[0].text;

function setUp() {
  const [a2a, line] = [new A2a(), new Line()];
  const receiver = {
    post: async (body) => ({ status: 200, text: JSON.stringify(await a2a.call("near", body)) }),
    isBusy: () => a2a.busy.has(SESSION),
    sleep: (milliseconds) => sleep(milliseconds / 100),
  };
  const answers = async (...texts) =>
    (await Promise.all(texts.map((text) => line.add(receiver, message(text))))).map(said);
  return { a2a, receiver, answers };
}

test("a turn without a reply is an error, and shifts no later answer", async () => {
  const { a2a, answers } = setUp();
  assert.deepEqual(await answers("SILENT", "a", "b", "c"), ["its turn ended without a reply", "a", "b", "c"]);
  assert.deepEqual([...new Set(a2a.heard.map(({ session }) => session))], [SESSION]);
});

test("a turn's second reply is not taken for the next answer", async () => {
  assert.deepEqual(await setUp().answers("TWICE", "next 300"), ["TWICE", "next"]);
});

test("a message waits for a turn that something else started", async () => {
  const { a2a, answers } = setUp();
  a2a.busy.add(SESSION);
  setTimeout(() => a2a.busy.delete(SESSION), 50);
  assert.deepEqual(await answers("mine"), ["mine"]);
});

test("a long turn is waited for, however often the rate limit refuses to say how it went", async () => {
  const { receiver, answers } = setUp();
  const { post } = receiver;
  let refusals = 3;
  const limited = { status: 200, text: '{"error":{"code":-32000,"message":"Peer is rate limited"}}' };
  receiver.post = async (body) => (body.includes("GetTask") && refusals-- > 0 ? limited : post(body));
  assert.deepEqual(await answers("slow 800", "next"), ["slow", "next"]);
});

test("a channel that is not open yet is tried again", async () => {
  const { receiver, answers } = setUp();
  const [{ post }, statuses] = [receiver, [404, 503]];
  receiver.post = async (body) => (statuses.length ? { status: statuses.shift() } : post(body));
  assert.deepEqual(await answers("first"), ["first"]);
});

test("a channel that restarts, refuses or breaks gives errors, and the line goes on", async () => {
  const { a2a, receiver, answers } = setUp();
  setTimeout(() => a2a.tasks.clear(), 50);
  assert.match((await answers("lost 300"))[0], /paths changed/);
  const [{ post }, faults] = [receiver, [async () => ({ status: 401 }), () => Promise.reject(new Error("ECONNRESET"))]];
  receiver.post = (body) => (faults.shift() ?? post)(body);
  assert.deepEqual(await answers("a", "b", "c"), ["it no longer accepts your messages", "ECONNRESET", "c"]);
});

test("a message that lost the database's lock is sent again, unless the agent has heard it", async () => {
  const { a2a, receiver, answers } = setUp();
  const status = {
    state: "TASK_STATE_FAILED",
    message: { parts: [{ text: "another OpenClaw process owns state-lifecycle" }] },
  };
  const [{ post }, locked] = [receiver, { status: 200, text: JSON.stringify({ result: { task: { status } } }) }];
  let failures;
  receiver.post = async (body) => (failures-- > 0 ? locked : post(body));
  for (const [times, heard, wanted] of [
    [2, false, /^first$/],
    [1, true, /state-lifecycle/],
    [99, false, /state-lifecycle/],
  ]) {
    [failures, receiver.heardSince] = [times, async () => heard];
    assert.match((await answers("first"))[0], wanted);
  }
  assert.equal(a2a.heard.length, 1);
});

test("a full line refuses", async () => {
  const words = Array.from({ length: MAX_WAITING + 1 }, (_, number) => `w${number}`);
  const found = await setUp().answers(...words);
  assert.match(found.pop(), /30 of your messages are waiting/);
  assert.deepEqual(found, words.slice(0, -1));
});

test("a message that is sent twice is delivered once", async () => {
  const [{ a2a, receiver }, desk, once] = [setUp(), new Desk(), message("once")];
  desk.take(receiver, once);
  desk.take(receiver, once);
  assert.equal(said(await desk.wait(once.messageId, 5000)), "once");
  assert.equal(a2a.heard.length, 1);
});

test("tickets end by number and by age", async (context) => {
  let now = 1;
  context.mock.method(Date, "now", () => now);
  const receiver = { ...setUp().receiver, post: async () => ({ status: 401 }) };
  const [desk, messages] = [new Desk(), Array.from({ length: MAX_TICKETS + 1 }, () => message("x"))];
  for (const one of messages) {
    now++;
    desk.take(receiver, one);
    await desk.wait(one.messageId, 5000);
  }
  const kept = () => messages.filter(({ messageId }) => desk.has(messageId));
  assert.deepEqual(kept(), messages.slice(1));
  now += KEPT_MS;
  assert.deepEqual(kept(), messages.slice(-1));
});
