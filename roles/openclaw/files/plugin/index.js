// Only adds tools. Nothing that OpenClaw closes is opened for it, so without it agents reach less, never more.
import { openByNavigating } from "./browser.js";
import { discordPost, keepToOwnBot } from "./discord.js";
import { registerTool } from "./granted-tool.js";
import { registerMessages } from "./messages.js";

export default {
  id: "clawfleet",
  name: "clawfleet",
  register(api) {
    registerMessages(api);
    registerTool(api, "discord_post", discordPost);
    api.on("before_tool_call", (event, context) => {
      const config = api.runtime.config.current();
      return keepToOwnBot(config, event, context) ?? openByNavigating(config, event, context);
    });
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
