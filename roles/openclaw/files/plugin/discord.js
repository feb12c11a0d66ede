// Each agent posts as its own bot, whose account has the agent's id.

export function discordPost({ api, context, current }) {
  if (!current().grants.bot) return null;
  return {
    description: "Post in a Discord channel as your own bot. A reply to a Discord message needs no tool.",
    parameters: {
      type: "object",
      properties: { channel: { type: "string", description: "The channel's ID" }, text: { type: "string" } },
      required: ["channel", "text"],
    },
    async run({ channel, text }) {
      if (!/^\d{17,20}$/.test(channel)) throw new Error("channel must be an ID of 17 to 20 digits, as text.");
      const discord = await api.runtime.channel.outbound.loadAdapter("discord");
      await discord.sendText({ cfg: current().config, accountId: context.agentId, to: `channel:${channel}`, text });
      return "Posted.";
    },
  };
}

// OpenClaw's own tool lets a turn that Discord did not start choose any account, and defaults to the first.
export function keepToOwnBot(config, { toolName, params }, { agentId }) {
  const accounts = Object.keys(config.channels?.discord?.accounts ?? {});
  const agents = config.plugins?.entries?.clawfleet?.config?.agents ?? {};
  if (toolName !== "message" || !accounts.some((account) => agents[account]?.bot)) return undefined;
  const channel = String(params.channel ?? "").trim().toLowerCase();
  if (channel !== "discord" && channel !== "a2a" && Object.hasOwn(config.channels, channel)) {
    if (params.action !== "broadcast") return undefined;
  }
  if (!accounts.includes(agentId) || (params.accountId ?? agentId) !== agentId) {
    return { block: true, blockReason: "On Discord you can use only your own bot. For another service, name its channel." };
  }
  return { params: { ...params, accountId: agentId } };
}
