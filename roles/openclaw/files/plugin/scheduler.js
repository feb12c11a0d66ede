// OpenClaw's scheduler, which it hands only to a plugin's service, and the route by which site.yml keeps our jobs in it.
import { json } from "node:stream/consumers";

// The ids of the inventory's jobs and of reminders start with these. No other job is ever shown or touched.
export const JOB = "clawfleet.";
export const REMINDER = "clawfleet-reminder-";

// OpenClaw loads this file anew for agents' turns, and starts the service only in the gateway's own copy.
const shared = (globalThis[Symbol.for("clawfleet.scheduler")] ??= {});
const isOurs = (id) => id.startsWith(JOB) || id.startsWith(REMINDER);

class NotStarted extends Error {}

// One piece of work at a time, so that a count still holds when the job is added.
export function withScheduler(work) {
  const done = Promise.resolve(shared.queue).then(async () => {
    const cron = shared.service?.getCron?.();
    if (!cron) throw new NotStarted("The scheduler has not started. Try again in a minute.");
    return work(cron, await ourJobs(cron));
  });
  shared.queue = done.catch(() => {});
  return done;
}

async function ourJobs(cron) {
  return (await cron.list({ includeDisabled: true })).filter(({ id }) => isOurs(id));
}

// The scheduler also runs commands and scripts on the host.
function isScheduledTurn({ id, schedule, payload, trigger }) {
  return id.startsWith(JOB) && schedule.kind === "cron" && payload.kind === "agentTurn" && !trigger;
}

// A paired device passes the route's check too, whatever its scopes.
async function isAdmin() {
  const { getPluginRuntimeGatewayRequestScope } = await import("openclaw/plugin-sdk/plugin-runtime");
  return getPluginRuntimeGatewayRequestScope()?.client?.connect?.scopes?.includes("operator.admin");
}

async function edit({ remove = [], add = [] }) {
  if (!remove.every(isOurs) || !add.every(isScheduledTurn)) throw new Error("only our own scheduled turns are taken");
  return withScheduler(async (cron) => {
    const refused = {};
    const note = (id) => (error) => (refused[id] = error.message);
    // A removal also throws if only the job's old conversation stays, so the caller judges by what is left.
    for (const id of remove) await cron.remove(id).catch(note(id));
    for (const job of add) await cron.add(job).catch(note(job.id));
    return { refused, jobs: await ourJobs(cron) };
  });
}

export function registerScheduler(api) {
  let own;
  api.registerService({
    id: "clawfleet-scheduler",
    start(service) {
      shared.service = own = service;
    },
    stop() {
      if (shared.service === own) delete shared.service;
    },
  });
  api.registerHttpRoute({
    path: "/clawfleet/jobs",
    auth: "gateway",
    // Removing a job deletes its conversation, for which the caller must be an admin.
    gatewayRuntimeScopeSurface: "trusted-operator",
    async handler(request, response) {
      if (!(await isAdmin())) {
        response.writeHead(403).end();
        return true;
      }
      const answer = await json(request)
        .then(edit)
        .catch((error) => ({ fault: error.message, starting: error instanceof NotStarted }));
      response.setHeader("Content-Type", "application/json");
      response.end(JSON.stringify(answer));
      return true;
    },
  });
}
