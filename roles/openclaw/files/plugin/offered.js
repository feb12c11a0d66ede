// What this gateway would offer an agent now. OpenClaw's own code builds it as for a turn, but no model is asked.
import { execFile } from "node:child_process";
import { eitherForm } from "./sdk.js";

// Loaded at first use, so that the gateway's start does not wait for them.
const sdk = {
  agents: () => import("openclaw/plugin-sdk/agent-runtime"),
  commands: () => import("openclaw/plugin-sdk/command-auth-native"),
  harness: () => import("openclaw/plugin-sdk/agent-harness"),
  hooks: () => import("openclaw/plugin-sdk/agent-harness-runtime"),
  sandbox: () => import("openclaw/plugin-sdk/sandbox"),
  surface: () => import("openclaw/plugin-sdk/agent-harness-tool-runtime"),
};
// No tool has this name, so a guard that is at work refuses it.
const UNLISTED = "clawfleet_unlisted";

async function turnsOf(config, agentId) {
  const { resolveAgentDir, resolveAgentWorkspaceDir, resolveDefaultModelForAgent } = await sdk.agents();
  const { provider, model } = resolveDefaultModelForAgent({ cfg: config, agentId });
  const turn = {
    config,
    agentId,
    sessionKey: `agent:${agentId}:clawfleet-verify`,
    agentDir: resolveAgentDir(config, agentId),
    workspaceDir: resolveAgentWorkspaceDir(config, agentId),
    // An owner's turn has the most tools.
    senderIsOwner: true,
  };
  const fallbacks = (config.agents.entries[agentId].model ?? config.agents.defaults?.model)?.fallbacks ?? [];
  const models = [[provider, model], ...fallbacks.filter((name) => name.includes("/")).map((name) => name.split(/\/(.*)/))];
  return models.map(([modelProvider, modelId]) => ({ ...turn, modelProvider, modelId }));
}

// The real one would start a container. The tools are only built and never called, so its shape is enough.
async function sandboxOf({ config, agentId, sessionKey, workspaceDir }) {
  const session = { cfg: config, agentId, sessionKey };
  const { sandboxed, toolPolicy } = await eitherForm(await sdk.sandbox(), "resolveSandboxRuntimeStatus", session);
  if (!sandboxed) return undefined;
  return {
    enabled: true,
    tools: toolPolicy,
    workspaceDir,
    agentWorkspaceDir: workspaceDir,
    containerWorkdir: "/workspace",
    workspaceAccess: "rw",
    docker: {},
    fsBridge: { readDirectory() {} },
  };
}

// The pattern for a server's tools, with its name as OpenClaw shortens it.
function toolsOfServer(name) {
  const safe = name.trim().replace(/[^\w-]/g, "-").toLowerCase();
  return `${(/^[a-z]/.test(safe) ? safe : `mcp-${safe}`).slice(0, 30)}__*`;
}

// A turn starts each MCP server whose tools are not all denied.
async function startedServers(config, agentId) {
  const { isToolAllowed } = await sdk.sandbox();
  const deny = [config.tools, config.agents.entries[agentId].tools].flatMap((tools) => tools?.deny ?? []);
  const isStarted = (name) => [toolsOfServer(name), "bundle-mcp"].every((one) => isToolAllowed({ deny }, one));
  const servers = deny.includes("group:plugins") ? [] : Object.entries(config.mcp?.servers ?? {});
  return servers.filter(([name, server]) => server.enabled !== false && isStarted(name)).map(([name]) => name);
}

// They connect only then, so each that the sandbox's list admits stands for all its tools.
async function mcpTools(servers, sandbox) {
  const { isToolAllowed } = await sdk.sandbox();
  return (sandbox ? servers : [])
    .map((name) => ({ name: toolsOfServer(name), plugin: "bundle-mcp" }))
    .filter(({ name, plugin }) => [name, plugin, "group:plugins"].some((one) => isToolAllowed(sandbox.tools, one)));
}

async function surfaceOf(turn) {
  return eitherForm(await sdk.surface(), "createAgentHarnessToolSurfaceRuntime", { ...turn, modelToolsEnabled: true });
}

async function toolsOf(turn, sandbox) {
  const [harness, { getPluginToolMeta }] = await Promise.all([sdk.harness(), sdk.hooks()]);
  const surface = await surfaceOf({ ...turn, codeModeOverride: false });
  try {
    const { config, includeToolSearchControls, toolSearchCatalogRef } = surface;
    const options = { ...turn, config, sandbox, includeToolSearchControls, toolSearchCatalogRef };
    const built = await eitherForm(harness, "createOpenClawCodingTools", options);
    // Tool Search hides most tools and still calls them. Of its own it keeps only those that its mode needs.
    const shown = new Set(surface.compactTools(built).tools.map(({ name }) => name));
    return built
      .filter(({ name }) => shown.has(name) || name !== "tool_search_code")
      .map((tool) => ({ name: tool.name, plugin: getPluginToolMeta(tool)?.pluginId }));
  } finally {
    surface.cleanup();
  }
}

// As if the model's catalogue entry asked for Code Mode, which a provider can make it do any day.
async function hasCodeMode(turn) {
  const model = { id: turn.modelId, provider: turn.modelProvider, compat: { codeMode: "preferred" } };
  const surface = await surfaceOf({ ...turn, model });
  surface.cleanup();
  return surface.codeModeControlsEnabled;
}

async function runtimeOf({ config, agentId, sessionKey, modelProvider: provider, modelId }) {
  const runtime = (await sdk.commands()).resolveEffectiveAgentRuntime({ cfg: config, agentId, sessionKey, provider, modelId });
  // OpenClaw names Codex for OpenAI's models even without that plugin, and then runs the turn itself.
  return runtime === "codex" && config.plugins?.entries?.codex?.enabled === false ? "openclaw" : runtime;
}

// Asking for its version reads nothing of a repository.
function runsGit({ workspaceDir }) {
  return new Promise((resolve) => execFile("git", ["-C", workspaceDir, "--version"], (error) => resolve(!error)));
}

export async function pluginOf(config, agentId, toolName) {
  const [turn] = await turnsOf(config, agentId);
  return (await toolsOf(turn, await sandboxOf(turn))).find(({ name }) => name === toolName)?.plugin;
}

async function observe(config, agentId) {
  const turns = await turnsOf(config, agentId);
  const sandbox = await sandboxOf(turns[0]);
  const hooks = await sdk.hooks();
  const outcome = await hooks.runBeforeToolCallHook({ toolName: UNLISTED, params: {}, ctx: { agentId } });
  const byProgram = await hooks.getAgentHarnessHookRunner()?.runBeforeAgentRun({ prompt: "", messages: [] }, { agentId });
  const mcpServers = await startedServers(config, agentId);
  return {
    sandboxed: sandbox !== undefined,
    tools: [...(await toolsOf(turns[0], sandbox)), ...(await mcpTools(mcpServers, sandbox))],
    mcpServers,
    codeMode: (await Promise.all(turns.map(hasCodeMode))).includes(true),
    runtimes: await Promise.all(turns.map(runtimeOf)),
    runsGit: await runsGit(turns[0]),
    refusal: outcome.blocked ? outcome.reason : null,
    turnRefusal: byProgram?.decision.reason ?? null,
  };
}

export function registerOffered(api) {
  api.registerHttpRoute({
    path: "/clawfleet/tools",
    auth: "gateway",
    async handler(request, response) {
      const config = api.runtime.config.current();
      const agentId = new URL(request.url, "http://gateway").searchParams.get("agent");
      const answer = Object.hasOwn(config.agents?.entries ?? {}, agentId)
        ? await observe(config, agentId).catch((error) => ({ fault: String(error) }))
        : { fault: "it has no such agent" };
      response.setHeader("Content-Type", "application/json");
      response.end(JSON.stringify(answer));
      return true;
    },
  });
}
