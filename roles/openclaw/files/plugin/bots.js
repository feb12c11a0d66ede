// Each agent posts as its own bots, whose accounts have the agent's id.

// OpenClaw's own tool lets a turn that a channel did not start choose any account there, and defaults to the first.
export function keepToOwnBot(config, { toolName, params }, { agentId }) {
  if (toolName !== "message") return undefined;
  const agents = config.plugins?.entries?.clawfleet?.config?.agents ?? {};
  const ours = Object.values(agents).flatMap((grants) => grants.bots ?? []);
  if (ours.length === 0) return undefined;
  const channel = String(params.channel ?? "").trim().toLowerCase();
  const isRaw = !ours.includes(channel) && channel !== "a2a" && Object.hasOwn(config.channels ?? {}, channel);
  if (isRaw && params.action !== "broadcast") return undefined;
  const own = ours.filter((name) => Object.hasOwn(config.channels?.[name]?.accounts ?? {}, agentId));
  const hasBot = ours.includes(channel) ? own.includes(channel) : own.length > 0;
  if (!hasBot || (params.accountId ?? agentId) !== agentId) {
    return { block: true, blockReason: "You can use only your own bot. For another service, name its channel." };
  }
  return { params: { ...params, accountId: agentId } };
}
