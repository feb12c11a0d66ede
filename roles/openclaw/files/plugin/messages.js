// All that the plugin adds for messages between agents.
import { askAgent } from "./ask.js";
import { registerTool } from "./granted-tool.js";
import { readAgentHistory } from "./history.js";
import { registerInbox } from "./inbox.js";
import { registerReception } from "./reception.js";

export function registerMessages(api) {
  registerTool(api, "ask_agent", askAgent);
  registerTool(api, "read_agent_history", readAgentHistory);
  registerReception(api);
  registerInbox(api);
}
