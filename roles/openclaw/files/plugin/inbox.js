// `openclaw inbox`: what other agents said to the front agents.
import { messagesOf, sessionsOf } from "./transcripts.js";

const NAME = { name: "inbox", description: "Show the messages that front agents took", hasSubcommands: false };

// Untrusted text is about to reach the owner's terminal. Indented, it cannot pass for another message's heading.
export function harmless(text) {
  return text.replace(/(?![\n\t\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, "\ufffd").replace(/^/gm, "    ");
}

async function received(api, settings) {
  const found = [];
  const sessions = await Promise.all((settings.fronts ?? []).map((front) => sessionsOf(api, front)));
  for (const session of sessions.flat()) {
    const peer = session.sessionKey.split(":").at(-2);
    for (const { role, at, text } of await messagesOf(session)) {
      if (role === "user") found.push({ at, from: settings.senders?.[peer] ?? peer, to: session.agentId, text });
    }
  }
  return found.sort((one, other) => String(one.at).localeCompare(other.at));
}

export function registerInbox(api) {
  const show = async ({ json, last }) => {
    const messages = (await received(api, api.pluginConfig ?? {})).slice(-(Number(last) || 50));
    const blocks = messages.map(({ at, from, to, text }) => `${at}  ${from} to ${to}\n${harmless(text)}\n`);
    process.stdout.write(`${json ? JSON.stringify(messages) : blocks.join("\n") || "No messages."}\n`);
  };
  api.registerCli(
    ({ program }) =>
      program
        .command(NAME.name)
        .description(NAME.description)
        .option("--last <count>", "How many messages to show", "50")
        .option("--json", "Print them as JSON")
        .action(show),
    { descriptors: [NAME] },
  );
}
