// What status and verify ask about budgets. Neither route can change a count.
import { dayOf, sum, thisWeek } from "./budget-days.js";
import { tryLimit } from "./budget-trial.js";

function faultsOf(meter, agentId, today) {
  const { failure } = meter.memory;
  const unsaved = meter.ledger.save(agentId);
  return [
    !meter.openclaw.diagnostics.areDiagnosticsEnabledForProcess() && "diagnostics.enabled is false, so OpenClaw reports no use",
    unsaved && `${unsaved}, so a restart would lose some of the count`,
    today.missed > 0 && `OpenClaw did not report ${today.missed} of today's calls, which count by their size and at no cost`,
    failure?.day === dayOf(Date.now()) && `a call on this gateway may have gone uncounted today: ${failure.cause}`,
  ].filter(Boolean);
}

export function usageOf(meter, agentId) {
  const budget = meter.openclaw.guards()[agentId]?.budget ?? null;
  try {
    const days = meter.ledger.read(agentId);
    const today = sum(days[dayOf(Date.now())]);
    return { budget, today, week: thisWeek(days, Date.now()), faults: faultsOf(meter, agentId, today) };
  } catch (error) {
    return { budget, today: null, week: null, faults: [error.message] };
  }
}

function everyonesUsage(meter) {
  const payers = Object.entries(meter.openclaw.guards()).filter(([, guard]) => !guard.paidBy);
  return { agents: Object.fromEntries(payers.map(([agentId]) => [agentId, usageOf(meter, agentId)])) };
}

async function trialOf(meter, agentId) {
  const guards = meter.openclaw.guards();
  if (!Object.hasOwn(guards, agentId)) throw new Error("it has no such agent");
  const payer = guards[agentId].paidBy ?? agentId;
  const usage = usageOf(meter, payer);
  const trials = {};
  for (const limit of Object.keys(usage.budget ?? {})) trials[limit] = await tryLimit(meter, agentId, payer, limit);
  return { payer, ...usage, trials };
}

export function registerRoutes(api, meter) {
  for (const [name, work] of Object.entries({ usage: everyonesUsage, budget: trialOf })) {
    api.registerHttpRoute({
      path: `/clawfleet/${name}`,
      auth: "gateway",
      async handler(request, response) {
        const agentId = new URL(request.url, "http://gateway").searchParams.get("agent");
        const answer = await meter
          .settled()
          .then(() => work(meter, agentId))
          .catch((error) => ({ fault: error.message }));
        response.setHeader("Content-Type", "application/json");
        response.end(JSON.stringify(answer));
        return true;
      },
    });
  }
}
