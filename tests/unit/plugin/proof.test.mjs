import assert from "node:assert/strict";
import { test } from "node:test";
import { echo, prove } from "./plugin/proof.js";
import { sessionsOf } from "./plugin/transcripts.js";

const ENTRIES = [{ sessionKey: "old", entry: { updatedAt: 1 } }, { sessionKey: "new", entry: { updatedAt: 2 } }];

function gateway(session, agents = {}) {
  const config = {
    // Nothing listens there.
    gateway: { port: 1 },
    agents: { entries: { scout: {} } },
    plugins: { entries: { clawfleet: { config: { agents, replySeconds: 1 } } } },
  };
  return { runtime: { config: { current: () => config }, agent: { session } } };
}

test("sessions are listed on both sides of the change in OpenClaw's SDK", async () => {
  const later = { listSessionEntriesAsync: async () => ENTRIES };
  for (const session of [{ listSessionEntries: () => ENTRIES }, later, { ...later, listSessionEntries: assert.fail }]) {
    const found = await sessionsOf(gateway(session), "scout");
    assert.deepEqual(found.map(({ sessionKey }) => sessionKey), ["new", "old"]);
  }
});

test("only a word that the gateway's operator gave is answered in the model's place", async () => {
  assert.equal(echo({ cleanedBody: "say secretword" }), undefined);
  assert.deepEqual(await prove(gateway({ listSessionEntries: () => [] }), "secretword"), []);
  assert.deepEqual(echo({ cleanedBody: "say secretword" }), { handled: true, reply: { text: "echo-secretword" } });
  assert.equal(echo({ cleanedBody: "say anything" }), undefined);
});

test("a tool that does not work is named", async () => {
  const faults = await prove(gateway({}, { scout: { talksTo: { clerk: { token: "t" } } } }), "word");
  assert.deepEqual(faults.map((fault) => fault.split(":")[0]), ["ask_agent does not work", "read_agent_history does not work"]);
});

test("another gateway's outage is no fault", async () => {
  const paths = { scout: { talksTo: { "far@other": { token: "t", gateway: "other" } } } };
  assert.deepEqual(await prove(gateway({ listSessionEntries: () => [] }, paths), "word"), []);
});
