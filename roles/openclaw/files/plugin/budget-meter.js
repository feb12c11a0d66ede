// Counts each model call as it ends, for every agent that pays for it, and ends a turn that may make no more.
import { dayOf, reached, sum, useOf } from "./budget-days.js";

export const [STARTED, COMPLETED, FAILED] = ["started", "completed", "error"].map((end) => `model.call.${end}`);
const MOST_REMEMBERED = 5000;
const MOST_SPAWNERS = 16;

export const newMemory = () => ({
  work: Promise.resolve(),
  // By run, the agents behind it, and why it was stopped.
  runs: new Map(),
  stopped: new Map(),
  // The calls that OpenClaw has reported, and by session the trials that are under way.
  reported: new Map(),
  trials: new Map(),
});
const agentOf = (sessionKey) => /^agent:([^:]+):/.exec(sessionKey ?? "")?.[1];

function remember(map, key, value) {
  map.delete(key);
  map.set(key, value);
  if (map.size > MOST_REMEMBERED) map.delete(map.keys().next().value);
}

export class Meter {
  constructor(openclaw, ledger, memory) {
    Object.assign(this, { openclaw, ledger, memory });
  }

  // These reports are the only ones that come after each call, compaction's included, and have its cost.
  listen() {
    const heard = (call, { trusted }) => trusted && this.#inOrder(() => this.#hear(call));
    this.memory.unlisten?.();
    this.memory.unlisten = this.openclaw.diagnostics.onInternalDiagnosticEvent(heard, {
      include: [STARTED, COMPLETED, FAILED],
    });
  }

  // OpenClaw may drop a report. It also tells a hook of each call, though not of its use, so a loss shows.
  async confirm(call) {
    await this.settled();
    if (this.memory.reported.delete(call.callId)) return;
    await this.#inOrder(() => this.#charge(call, { ...useOf(call, call.outcome === "completed"), missed: 1 }));
  }

  // Once every call that has ended is counted.
  async settled() {
    await this.openclaw.diagnostics.waitForDiagnosticEventsDrained();
    await this.memory.work;
  }

  // Why this run may not go on, in words for whoever wrote to the agent.
  async refusal(run) {
    const { payers, ledger } = await this.#accountOf(run);
    return payers.map((payer) => this.#refusalOf(payer, ledger)).find(Boolean);
  }

  async stop({ runId, sessionId }, why) {
    remember(this.memory.stopped, runId, why);
    (await this.openclaw.harness()).abortAgentHarnessRun(sessionId);
  }

  #refusalOf(payer, ledger) {
    const { budget } = this.openclaw.guards()[payer];
    if (!budget) return undefined;
    const uncounted = `${payer} has a budget, and its use cannot be counted. Its operator can see why in status.yml.`;
    if (!this.openclaw.diagnostics.areDiagnosticsEnabledForProcess()) return uncounted;
    try {
      const limit = reached(budget, sum(ledger.read(payer)[dayOf(Date.now())]));
      return limit && `${payer} has used its budget of ${limit} for today. It can go on at 00:00 UTC.`;
    } catch {
      return uncounted;
    }
  }

  #failed = (error) => {
    this.memory.failure = { day: dayOf(Date.now()), cause: error.message };
    console.error(`[clawfleet] A model call may have gone uncounted: ${error.message}`);
  };

  #inOrder(work) {
    return (this.memory.work = this.memory.work.then(work).catch(this.#failed));
  }

  async #hear(call) {
    if (call.type === STARTED) {
      // A turn can go round without calling a tool that exists, and then passes no gate.
      const why = await this.refusal(call);
      if (why) await this.stop(call, why);
      return;
    }
    remember(this.memory.reported, call.callId, true);
    await this.#charge(call, useOf(call, call.type === COMPLETED));
  }

  async #charge(call, use) {
    if (!use) return;
    const { payers, ledger } = await this.#accountOf(call);
    for (const payer of payers) ledger.add(payer, dayOf(Date.now()), use);
  }

  // The agent that runs a turn pays, and so does each whose task it is. A front's agent pays in its place.
  async #accountOf({ runId, agentId, sessionKey }) {
    // A report does not name the agent, and neither does every session key. The gates hear of a run first.
    const agents = this.memory.runs.get(runId) ?? (await this.#agentsBehind(agentId ?? agentOf(sessionKey), sessionKey));
    if (runId) remember(this.memory.runs, runId, agents);
    const guards = this.openclaw.guards();
    const payers = new Set(agents.map((one) => guards[one]?.paidBy ?? one).filter((one) => Object.hasOwn(guards, one)));
    return { payers: [...payers], ledger: this.memory.trials.get(sessionKey)?.ledger ?? this.ledger };
  }

  async #agentsBehind(agentId, sessionKey) {
    const agents = [];
    while (agentId && agents.length < MOST_SPAWNERS) {
      agents.push(agentId);
      sessionKey = sessionKey && (await this.#spawnerOf(agentId, sessionKey));
      agentId = agentOf(sessionKey);
    }
    return agents;
  }

  // If OpenClaw cannot say, the agent that runs the turn still pays, and no agent without a budget is held up.
  async #spawnerOf(agentId, sessionKey) {
    const trial = this.memory.trials.get(sessionKey);
    return trial ? trial.spawnedBy : this.openclaw.spawnerOf(agentId, sessionKey).catch(this.#failed);
  }
}
