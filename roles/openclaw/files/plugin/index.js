// Adds the tools that the inventory grants, and refuses calls of those that it does not.
import { getRuntimeConfigSnapshot } from "openclaw/plugin-sdk/runtime-config-snapshot";
import { keepToOwnBot } from "./bots.js";
import { openByNavigating } from "./browser.js";
import { discordPost } from "./discord.js";
import { registerTool } from "./granted-tool.js";
import { keepToOwnRuntime, keepToOwnTools } from "./guard.js";
import { keepMemoryToWorkspace } from "./memory-files.js";
import { registerMessages } from "./messages.js";
import { pluginOf, registerOffered } from "./offered.js";
import { registerProof } from "./proof.js";
import { registerReminders } from "./remind.js";
import { registerScheduler } from "./scheduler.js";

export default {
  id: "clawfleet",
  name: "clawfleet",
  register(api) {
    keepMemoryToWorkspace(getRuntimeConfigSnapshot);
    registerMessages(api);
    registerScheduler(api);
    registerReminders(api);
    registerTool(api, "discord_post", discordPost);
    api.on("before_tool_call", async (event, context) => {
      const config = api.runtime.config.current();
      const guarded = await keepToOwnTools(config, event, context, (tool) => pluginOf(config, context.agentId, tool));
      return guarded ?? keepToOwnBot(config, event, context) ?? openByNavigating(config, event, context);
    });
    api.on("before_agent_run", (_event, context) => keepToOwnRuntime(api.runtime.config.current(), context));
    // The guard reads these at each call. Otherwise a new agent would reload every plugin, and every bot with it.
    api.registerReload({ hotPrefixes: ["plugins.entries.clawfleet.config.guards"] });
    registerOffered(api);
    registerProof(api);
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
