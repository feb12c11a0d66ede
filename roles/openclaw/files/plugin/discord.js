// Each agent posts as its own bot, whose account has the agent's id.

export function discordPost({ api, context, current }) {
  if (!current().grants.bots?.includes("discord")) return null;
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
