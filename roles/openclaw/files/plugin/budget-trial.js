// For verify: a made-up task spends the last of a budget, through OpenClaw's own reports and hooks. No model is asked,
// and the count is in a file of the trial's own.
import { randomUUID } from "node:crypto";
import { dayOf, sum } from "./budget-days.js";
import { Ledger } from "./budget-ledger.js";
import { COMPLETED, FAILED, STARTED } from "./budget-meter.js";

// As little as possible, since an exporter of metrics hears of it too.
const LAST = { tokens: 1, usd: 2 ** -20 };
const MODEL = { provider: "clawfleet", model: "trial", durationMs: 0 };

function runOf(agentId) {
  const id = `clawfleet-trial-${randomUUID()}`;
  return { agentId, runId: id, sessionId: id, sessionKey: `agent:${agentId}:${id}`, modelProviderId: MODEL.provider };
}

async function report(meter, type, { runId, sessionId, sessionKey }, more) {
  const call = { type, runId, sessionId, sessionKey, callId: randomUUID(), ...MODEL, ...more };
  meter.openclaw.diagnostics.emitTrustedDiagnosticEvent(call);
  await meter.settled();
}

async function isStoppedBy(harness, { sessionId, sessionKey }, cause) {
  let stopped = false;
  const no = () => false;
  const handle = { abort: () => (stopped = true), isStreaming: no, isCompacting: no, async queueMessage() {} };
  harness.setActiveEmbeddedRun(sessionId, handle, sessionKey);
  try {
    return (await cause()) && stopped;
  } finally {
    harness.clearActiveEmbeddedRun(sessionId, handle, sessionKey);
  }
}

async function observe(meter, { turn, task, payer, ledger }) {
  const harness = await meter.openclaw.harness();
  const hooks = harness.getAgentHarnessHookRunner();
  const isOurs = (text) => String(text).startsWith(`${payer} has used its budget`);
  const isRefused = async (run) => isOurs((await hooks.runBeforeAgentRun({ prompt: "", messages: [] }, run))?.decision.reason);
  const saved = () => sum(new Ledger(ledger.folder, ledger.name).read(payer)[dayOf(Date.now())]);

  const admitted = !(await isRefused(turn));
  await report(meter, COMPLETED, task, { usage: { output: LAST.tokens, cost: { total: LAST.usd * 2 } } });
  const counted = saved().calls === 1;
  await hooks.runModelCallEnded({ ...turn, ...MODEL, callId: randomUUID(), outcome: "error" }, turn);
  return {
    admitted,
    counted,
    noticesLoss: saved().missed === 1,
    answered: isOurs((await hooks.runBeforeAgentReply({ cleanedBody: "" }, { ...turn, trigger: "user" }))?.reply?.text),
    refused: (await isRefused(turn)) && (await isRefused(task)),
    stoppedAtTool: await isStoppedBy(harness, turn, async () =>
      isOurs((await hooks.runBeforeToolCall({ toolName: "clawfleet_trial", params: {} }, turn))?.blockReason),
    ),
    stoppedAtCall: await isStoppedBy(harness, turn, async () => {
      const callId = randomUUID();
      await report(meter, STARTED, turn, { callId });
      await report(meter, FAILED, turn, { callId, errorCategory: "trial" });
      return true;
    }),
  };
}

// `limit` is tokens or usd. `payer` is the agent itself, unless that is a front.
export async function tryLimit(meter, agentId, payer, limit) {
  const [turn, task] = [runOf(agentId), runOf("clawfleet-trial")];
  const ledger = new Ledger(meter.ledger.folder, `${turn.runId}.json`);
  const { trials } = meter.memory;
  trials.set(turn.sessionKey, { ledger }).set(task.sessionKey, { ledger, spawnedBy: turn.sessionKey });
  try {
    ledger.add(payer, dayOf(Date.now()), { [limit]: meter.openclaw.guards()[payer].budget[limit] - LAST[limit] });
    if (ledger.unsaved.size) throw new Error(ledger.save(payer));
    return await observe(meter, { turn, task, payer, ledger });
  } finally {
    await meter.settled();
    for (const { sessionKey } of [turn, task]) trials.delete(sessionKey);
    ledger.remove(payer);
  }
}
