// Its one tool says which versions of the plugin and of its dependency are loaded.
import { readFileSync } from "node:fs";
import words from "lab-words";
import { definePluginEntry } from "openclaw/plugin-sdk/plugin-entry";

const { version } = JSON.parse(readFileSync(new URL("package.json", import.meta.url)));

export default definePluginEntry({
  id: "lab-notes",
  name: "lab-notes",
  description: "A plugin for tests.",
  register(api) {
    api.registerTool({
      name: "take_note",
      description: "Take a note.",
      parameters: { type: "object", properties: {} },
      execute: async () => ({ content: [{ type: "text", text: `notes ${version} with words ${words}` }] }),
    });
  },
});
