// Only adds tools. Nothing that OpenClaw closes is opened for it, so without it agents reach less, never more.
import { askAgent } from "./ask.js";
import { openByNavigating } from "./browser.js";
import { discordPost, keepToOwnBot } from "./discord.js";
import { readAgentHistory } from "./history.js";
import { registerInbox } from "./inbox.js";

const TOOLS = { ask_agent: askAgent, read_agent_history: readAgentHistory, discord_post: discordPost };

function registerTool(api, name, make) {
  api.registerTool(
    (context) => {
      // Read at each call, so that a path that was closed during a turn is closed for that turn too.
      const current = () => {
        const config = api.runtime.config.current();
        const settings = config.plugins?.entries?.clawfleet?.config ?? {};
        // Revoking an agent removes its entry, and leaves these settings.
        const exists = (agent) => Object.hasOwn(config.agents?.entries ?? {}, agent);
        const given = (exists(context.agentId) && settings.agents?.[context.agentId]) || {};
        return { config, settings, grants: { ...given, reads: given.reads?.filter(exists) } };
      };
      const tool = make({ api, context, current });
      const execute = async (_call, input, signal) => ({
        content: [{ type: "text", text: await tool.run(input, signal) }],
      });
      return tool && { name, description: tool.description, parameters: tool.parameters, execute };
    },
    { name, optional: true },
  );
}

export default {
  id: "clawfleet",
  name: "clawfleet",
  register(api) {
    for (const [name, make] of Object.entries(TOOLS)) registerTool(api, name, make);
    api.on("before_tool_call", (event, context) => {
      const config = api.runtime.config.current();
      return keepToOwnBot(config, event, context) ?? openByNavigating(config, event, context);
    });
    registerInbox(api);
    // Last, so that it answers only if all the rest is in place.
    api.registerHttpRoute({
      path: "/clawfleet/ready",
      auth: "plugin",
      handler(_request, response) {
        response.setHeader("Content-Type", "application/json");
        response.end('{"ready":true}');
        return true;
      },
    });
  },
};
