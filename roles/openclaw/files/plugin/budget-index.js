// The plugin's entry on a gateway with a budget. No other gateway has the files named budget-*.
import * as diagnostics from "openclaw/plugin-sdk/diagnostic-runtime";
import { getRuntimeConfigSnapshot } from "openclaw/plugin-sdk/runtime-config-snapshot";
import { registerGates } from "./budget-gates.js";
import { Ledger } from "./budget-ledger.js";
import { Meter, newMemory } from "./budget-meter.js";
import { registerRoutes } from "./budget-routes.js";
import plugin from "./index.js";
import { eitherForm } from "./sdk.js";

// OpenClaw loads this file more than once, and again at a reload. A call must still count once.
const shared = (globalThis[Symbol.for("clawfleet.budgets")] ??= { memory: newMemory(), unsaved: new Map() });

const openclaw = {
  diagnostics,
  harness: () => import("openclaw/plugin-sdk/agent-harness-runtime"),
  guards: () => getRuntimeConfigSnapshot()?.plugins?.entries?.clawfleet?.config?.guards ?? {},
  async spawnerOf(agentId, sessionKey) {
    const store = await import("openclaw/plugin-sdk/session-store-runtime");
    return (await eitherForm(store, "getSessionEntry", { agentId, sessionKey }))?.spawnedBy;
  },
};

export default {
  ...plugin,
  register(api) {
    const ledger = new Ledger(`${api.runtime.state.resolveStateDir()}/agents`, "clawfleet-usage.json", shared.unsaved);
    const meter = new Meter(openclaw, ledger, shared.memory);
    meter.listen();
    api.on("model_call_ended", (call) => meter.confirm(call));
    registerGates(api, meter);
    registerRoutes(api, meter);
    plugin.register(api);
  },
};
