// What the lab cannot bring about at will. The `budget` scenario has the rest, with the real OpenClaw.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmdirSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { dayOf, merged, reached, thisWeek, useOf } from "./plugin/budget-days.js";
import { registerGates } from "./plugin/budget-gates.js";
import { Ledger } from "./plugin/budget-ledger.js";
import { COMPLETED, FAILED, Meter, STARTED, newMemory } from "./plugin/budget-meter.js";
import { usageOf } from "./plugin/budget-routes.js";

const MODEL = { provider: "p", model: "m" };
const turnOf = (agentId, key = "main") => ({ agentId, runId: `${agentId}-${key}`, sessionId: key, sessionKey: `agent:${agentId}:${key}` });

function gateway(guards, spawners = {}) {
  const [listeners, stopped, hooks] = [new Set(), [], {}];
  const diagnostics = {
    enabled: true,
    areDiagnosticsEnabledForProcess: () => diagnostics.enabled,
    async waitForDiagnosticEventsDrained() {},
    onInternalDiagnosticEvent: (listener) => listeners.add(listener) && (() => listeners.delete(listener)),
  };
  const openclaw = {
    diagnostics,
    guards: () => guards,
    harness: async () => ({ abortAgentHarnessRun: (id) => stopped.push(id) }),
    spawnerOf: async (_agentId, key) => spawners[key],
  };
  const meter = new Meter(openclaw, new Ledger(mkdtempSync("agents-"), "usage.json"), newMemory());
  meter.listen();
  registerGates({ on: (name, hook) => (hooks[name] = hook) }, meter);
  async function report(type, { agentId: _unnamed, ...turn }, more, trusted = true) {
    for (const listener of listeners) listener({ type, callId: "call", ...MODEL, ...turn, ...more }, { trusted });
    await meter.settled();
  }
  return {
    ...{ meter, openclaw, stopped, hooks, report },
    spend: (turn, input) => report(COMPLETED, turn, { usage: { input } }),
    today: (agentId) => usageOf(meter, agentId).today,
    admits: async (turn) => (await hooks.before_agent_run({}, turn)).outcome === "pass",
  };
}

const limited = () => gateway({ scout: { budget: { tokens: 100 } }, other: {} });

test("a limit holds from its exact figure, and only one that is set", () => {
  assert.equal(reached({ tokens: 1000 }, { tokens: 999, usd: 1e9 }), undefined);
  assert.equal(reached({ tokens: 1000 }, { tokens: 1000, usd: 0 }), "1,000 tokens");
  assert.equal(reached({ usd: 0.5 }, { tokens: 1e9, usd: 0.5 }), "$0.5");
});

test("cached tokens count, and a call that failed counts only for what it reports, unless it was cut off", () => {
  const usage = { input: 1, output: 2, cacheRead: 4, cacheWrite: 8, cost: { total: 0.25 } };
  assert.deepEqual(useOf({ ...MODEL, usage }, false), { calls: 1, tokens: 15, usd: 0.25, unpriced: [] });
  assert.equal(useOf({ ...MODEL, usage: { input: 0 }, requestPayloadBytes: 400 }, false), undefined);
  assert.deepEqual(useOf({ ...MODEL, requestPayloadBytes: 400 }, true), { calls: 1, tokens: 100, estimated: ["p/m"] });
  assert.deepEqual(useOf({ ...MODEL, requestPayloadBytes: 400, failureKind: "aborted" }, false), { calls: 1, tokens: 100 });
});

test("a week starts on Monday, and old days are dropped", () => {
  const noon = (day) => Date.parse(`${day}T12:00Z`);
  const days = { "2026-12-27": { tokens: 1 }, "2026-12-28": { tokens: 2 }, "2027-01-03": { tokens: 4 } };
  assert.deepEqual(["2026-12-28", "2027-01-03", "2027-01-04"].map((day) => thisWeek(days, noon(day)).tokens), [2, 6, 0]);
  const many = Object.fromEntries(Array.from({ length: 99 }, (_, day) => [dayOf(day * 86_400_000), { tokens: 1 }]));
  assert.deepEqual(Object.keys(merged(many, {})), Object.keys(many).slice(-35));
});

test("the count ends at midnight", async (context) => {
  const clock = context.mock.method(Date, "now", () => Date.parse("2027-01-01T23:59:59Z"));
  const { spend, admits } = limited();
  await spend(turnOf("scout"), 100);
  assert.equal(await admits(turnOf("scout")), false);
  clock.mock.mockImplementation(() => Date.parse("2027-01-02T00:00:00Z"));
  assert.equal(await admits(turnOf("scout")), true);
});

test("an answer that crosses the limit is not cut off, and whatever would follow it is", async () => {
  const { spend, report, stopped, hooks } = limited();
  await spend(turnOf("scout"), 150);
  await report(STARTED, turnOf("other"));
  assert.deepEqual(stopped, []);
  await report(STARTED, turnOf("scout", "second"));
  assert.equal((await hooks.before_tool_call({}, turnOf("scout"))).block, true);
  assert.deepEqual(stopped, ["second", "main"]);
});

test("only the chat of a turn that was stopped is told why, and keeps what the agent said", async () => {
  const { spend, hooks } = limited();
  const sent = (runId, text) => hooks.reply_payload_sending({ kind: "final", runId, payload: { text } })?.payload.text;
  await spend(turnOf("scout"), 150);
  await hooks.before_tool_call({}, turnOf("scout"));
  assert.match(sent("scout-main", "It failed. Reference: scout-main."), /^scout has used its budget/);
  assert.match(sent("scout-main", "Half of it"), /^Half of it\n\nscout has used its budget/);
  assert.deepEqual([sent("other-main", "Hello"), sent(undefined, "Hello")], [undefined, undefined]);
});

test("each agent behind a task pays once, and any of them stops it", async () => {
  const spawners = { "agent:c:x": "agent:b:y", "agent:b:y": "agent:b:z", "agent:b:z": "agent:a:main" };
  const { spend, today, admits } = gateway({ a: { budget: { tokens: 10 } }, b: {}, c: {} }, spawners);
  await spend(turnOf("c", "x"), 10);
  assert.deepEqual(["a", "b", "c"].map((one) => today(one).tokens), [10, 10, 10]);
  assert.deepEqual([await admits(turnOf("c", "x")), await admits(turnOf("c"))], [false, true]);
});

test("a session whose key names no agent counts for the one that ran it", async () => {
  const { spend, today, admits } = limited();
  const turn = { ...turnOf("scout"), sessionKey: "global" };
  await admits(turn);
  await spend(turn, 7);
  assert.equal(today("scout").tokens, 7);
});

test("a call counts once however often the plugin is loaded, and only on OpenClaw's word", async () => {
  const { meter, openclaw, spend, report, today } = limited();
  new Meter(openclaw, meter.ledger, meter.memory).listen();
  await spend(turnOf("scout"), 7);
  await meter.confirm({ ...turnOf("scout"), callId: "call", outcome: "completed" });
  await report(FAILED, turnOf("scout"), { usage: { input: 50 } }, false);
  assert.deepEqual([today("scout").tokens, usageOf(meter, "scout").faults], [7, []]);
});

test("a call that OpenClaw does not report counts by its size, and is a fault", async () => {
  const { meter, admits } = limited();
  await meter.confirm({ ...turnOf("scout"), ...MODEL, callId: "lost", outcome: "completed", requestPayloadBytes: 400 });
  assert.equal(await admits(turnOf("scout")), false);
  assert.match(usageOf(meter, "scout").faults[0], /did not report 1 of today's calls/);
});

test("a count that cannot be saved still holds, and is saved once it can be", async () => {
  const { meter, spend, admits } = limited();
  const obstacle = `${meter.ledger.pathOf("scout")}.${process.pid}`;
  mkdirSync(obstacle, { recursive: true });
  await spend(turnOf("scout"), 60);
  await spend(turnOf("scout"), 60);
  assert.equal(await admits(turnOf("scout")), false);
  assert.match(usageOf(meter, "scout").faults[0], /cannot be written \(EISDIR\)/);
  rmdirSync(obstacle);
  assert.deepEqual(usageOf(meter, "scout").faults, []);
  assert.equal(new Ledger(meter.ledger.folder, "usage.json").read("scout")[dayOf(Date.now())].tokens, 120);
});

test("an unknown count stops only an agent with a budget, and is not written over", async () => {
  for (const text of ["", "null", '{"format":2,"days":{}}', '{"format":1,"days":{"2027-01-01":{"tokens":"1"}}}']) {
    const { meter, spend, admits } = limited();
    for (const agentId of ["scout", "other"]) {
      await spend(turnOf(agentId), 1);
      writeFileSync(meter.ledger.pathOf(agentId), text);
      await spend(turnOf(agentId), 1);
      assert.match(usageOf(meter, agentId).faults[0], /is damaged/);
    }
    assert.deepEqual([await admits(turnOf("scout")), await admits(turnOf("other"))], [false, true]);
  }
});

test("without OpenClaw's reports an agent with a budget is stopped", async () => {
  const { meter, openclaw, admits } = limited();
  openclaw.diagnostics.enabled = false;
  assert.deepEqual([await admits(turnOf("scout")), await admits(turnOf("other"))], [false, true]);
  assert.match(usageOf(meter, "scout").faults[0], /diagnostics.enabled/);
});

test("a session that cannot be looked up counts for its own agent, and is a fault", async (context) => {
  context.mock.method(console, "error", () => {});
  const { meter, openclaw, spend, admits, today } = limited();
  openclaw.spawnerOf = () => Promise.reject(new Error("the database is locked"));
  assert.equal(await admits(turnOf("other")), true);
  await spend(turnOf("scout"), 7);
  assert.equal(today("scout").tokens, 7);
  assert.match(usageOf(meter, "scout").faults[0], /the database is locked/);
});
