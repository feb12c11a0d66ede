// The second guard: whatever OpenClaw offers a contained agent, it can call only the tools that the plan lists,
// and no program on the host runs its turns.

// These only lead to other tools, whose calls come here too, or hand back a subagent's result.
const PLUMBING = new Set(["tool_search", "tool_describe", "tool_call", "structured_output"]);
const MCP = /.__./;

const guardsOf = (config) => config.plugins?.entries?.clawfleet?.config?.guards;
const refuse = (why) => ({ block: true, blockReason: `Refused by clawfleet: ${why}` });

function matches(entry, name) {
  const parts = entry.split("*").map((part) => part.replace(/[^\w-]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`).test(name);
}

// An entry can also be a plugin's id. `pluginOf` is asked last, because it has to build the agent's tools.
async function isListed(guard, { toolName, toolKind }, pluginOf) {
  if (toolKind === "code_mode_exec" || toolName === "wait") return guard.codeMode === true;
  if (guard.tools.some((entry) => matches(entry, toolName))) return true;
  if (guard.tools.length === 0) return false;
  if (PLUMBING.has(toolName)) return true;
  const plugin = (await pluginOf(toolName)) ?? (MCP.test(toolName) ? "bundle-mcp" : undefined);
  return plugin !== undefined && (guard.tools.includes(plugin) || guard.tools.includes("group:plugins"));
}

// The config denies these too, and `bundle-mcp` must not stand for them if that is undone.
function isAnothersServer(guards, agentId, toolName) {
  const servers = Object.entries(guards).flatMap(([owner, { mcp = [] }]) => (owner === agentId ? [] : mcp));
  return servers.some((server) => toolName.toLowerCase().startsWith(`${server}__`));
}

function withinSandbox(guard, { toolName, toolKind, params }) {
  if (toolName === "exec" && !toolKind) {
    // A chat command can store another host in the session. Asking for the sandbox then fails the call.
    const host = params.host || "auto";
    return host === "auto" || host === "sandbox"
      ? { params: { ...params, host: "sandbox" } }
      : refuse("your commands run only in your sandbox.");
  }
  if (toolName === "sessions_spawn" && params.visible) {
    return refuse("a visible session can have the gateway clone and run git. Leave out `visible`.");
  }
  // Some models are run by a program on the host.
  const model = toolName === "sessions_spawn" || toolName === "session_status" ? String(params.model ?? "").trim() : "";
  if (model && model !== "default" && !guard.models.includes(model)) {
    return refuse(`you can choose only these models: ${guard.models.join(", ")}.`);
  }
  return undefined;
}

export async function keepToOwnTools(config, event, { agentId }, pluginOf) {
  const guards = guardsOf(config);
  // A run that fails can go back to a config from before there were any. verify.yml fails on that.
  if (!guards) return undefined;
  if (!Object.hasOwn(guards, agentId)) return refuse("the inventory has no such agent.");
  const guard = guards[agentId];
  if (isAnothersServer(guards, agentId, event.toolName)) return refuse("that MCP server is another agent's.");
  if (!guard.contained) return undefined;
  if (!(await isListed(guard, event, pluginOf))) return refuse(`the inventory does not give you ${event.toolName}.`);
  return withinSandbox(guard, event);
}

// A session can be switched to a program such as `claude` in more ways than can be listed, so the turn itself is stopped.
// The hook is not told the runtime, but only OpenClaw's own names the model's provider.
export function keepToOwnRuntime(config, { agentId, modelProviderId }) {
  if (modelProviderId || !guardsOf(config)?.[agentId]?.contained) return { outcome: "pass" };
  const reason = "Refused by clawfleet: a program on the host would run this turn. Choose another model, or send /new.";
  return { outcome: "block", reason, message: reason };
}
