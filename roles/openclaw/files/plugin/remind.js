// Reminders. Each is a job of its agent that runs once, and whose turn says the text in the model's place.
// A model's answer could do more than the turn that asked: OpenClaw checks a job's attachments against no sandbox.
import { randomBytes } from "node:crypto";
import { registerTool } from "./granted-tool.js";
import { MOST_DAYS, dueTime, inZone } from "./reminder-time.js";
import { REMINDER, withScheduler } from "./scheduler.js";

export const MOST = { characters: 1000, conversation: 20, person: 50, agent: 500 };
const SIGN = "⏰";
// What OpenClaw acts on in a reply: attachments, tags, and the words that mean silence.
const DIRECTIVE = /media(?=:)|!(?=\[)|\[(?=\[)|<(?=[<\w/|])|no_(?=reply)|heartbeat_(?=ok)|_(?=skip)/gi;
const WORD_JOINER = "\u2060";

// One line that starts with the sign, so that it is no command to any bot that reads it either.
function asPlainText(given) {
  const text = typeof given === "string" ? given.replace(/[\s\p{Cc}]+/gu, " ").trim() : "";
  if (!text || text.length > MOST.characters) throw new Error(`text must have 1 to ${MOST.characters} characters.`);
  return `${SIGN} ${text.replace(DIRECTIVE, `$&${WORD_JOINER}`)}`;
}

// OpenClaw names a sender only in a turn that a person's message started: not in a job's or a subagent's.
function conversationOf({ deliveryContext, requesterSenderId }, config) {
  const { channel, accountId, to, threadId } = deliveryContext ?? {};
  if (!requesterSenderId || !to || channel === "a2a" || !Object.hasOwn(config.channels ?? {}, channel)) {
    throw new Error("Reminders work only in a turn that a person started in a chat.");
  }
  return { channel, accountId, to, threadId };
}

const shortId = (job) => job.id.slice(REMINDER.length);
const dueOf = (job) => Date.parse(job.schedule.at);

function refuseTooMany(counts) {
  for (const [holder, { length }] of Object.entries(counts)) {
    if (length >= MOST[holder]) throw new Error(`This ${holder} already has ${length} reminders, which is the limit.`);
  }
}

const ACTIONS = {
  async set({ when, text }, { cron, agentId, conversation, asker, own, here, timeZone }) {
    const [time, message] = [dueTime(when, Date.now(), timeZone), asPlainText(text)];
    refuseTooMany({ conversation: here, person: own.filter((job) => job.description === asker), agent: own });
    const id = randomBytes(4).toString("hex");
    await cron.add({
      id: `${REMINDER}${id}`,
      name: `Reminder ${id}`,
      description: asker,
      agentId,
      schedule: { kind: "at", at: new Date(time).toISOString() },
      sessionTarget: "isolated",
      payload: { kind: "agentTurn", message, toolsAllow: [], lightContext: true },
      // Without bestEffort, OpenClaw also copies the text into the agent's main session, as a system event.
      delivery: { mode: "announce", ...conversation, bestEffort: true },
    });
    return `Reminder ${id} is set for ${inZone(time, timeZone)}.`;
  },
  list(_input, { here, timeZone }) {
    const line = (job) => `${shortId(job)} ${inZone(dueOf(job), timeZone)} ${job.payload.message}`;
    const soonestFirst = here.sort((one, other) => dueOf(one) - dueOf(other));
    return soonestFirst.map(line).join("\n") || "This conversation has no reminders.";
  },
  async cancel({ id }, { cron, here }) {
    const job = here.find((one) => shortId(one) === String(id).trim());
    if (!job) throw new Error("This conversation has no reminder with that id. List them to see the ids.");
    await cron.remove(job.id);
    return `Reminder ${shortId(job)} is cancelled.`;
  },
};

export function remind({ context, current }) {
  const { agentId } = context;
  const isGranted = ({ settings }) => settings.guards?.[agentId]?.tools.includes("remind");
  if (!isGranted(current())) return null;
  return {
    description:
      "Set, list or cancel reminders in this conversation. At its time a reminder's text is posted here once, word " +
      `for word, so write it to its reader. It cannot repeat, do any work, or be more than ${MOST_DAYS} days ahead.`,
    parameters: {
      type: "object",
      properties: {
        action: { type: "string", enum: Object.keys(ACTIONS), description: "The default is set" },
        when: {
          type: "string",
          description: "To set: a delay such as 20m, 1h30m or 2d, or a time with its offset, as 2030-01-31T09:00+01:00",
        },
        text: { type: "string", description: `To set: one line of at most ${MOST.characters} characters` },
        id: { type: "string", description: "To cancel: the reminder's id" },
      },
    },
    async run(input) {
      const { config } = current();
      const action = input.action || "set";
      if (!Object.hasOwn(ACTIONS, action)) throw new Error("action must be set, list or cancel.");
      if (config.cron?.enabled === false) throw new Error("This gateway's scheduler is turned off.");
      const conversation = conversationOf(context, config);
      const asker = `Set by ${conversation.channel}:${context.requesterSenderId}`;
      const timeZone = config.agents?.defaults?.userTimezone;
      // A chat's threads count as that chat: on Slack each answer can open one.
      const isHere = ({ delivery }) => ["channel", "accountId", "to"].every((key) => delivery?.[key] === conversation[key]);
      return withScheduler((cron, jobs) => {
        const own = jobs.filter((job) => job.id.startsWith(REMINDER) && job.agentId === agentId && job.enabled);
        return ACTIONS[action](input, { cron, agentId, conversation, asker, own, here: own.filter(isHere), timeZone });
      });
    },
  };
}

export function sayReminder({ cleanedBody }, { jobId }) {
  if (!jobId?.startsWith(REMINDER)) return undefined;
  return { handled: true, reply: { text: new RegExp(`${SIGN} .*`).exec(cleanedBody)?.[0] ?? SIGN } };
}

export function registerReminders(api) {
  registerTool(api, "remind", remind);
  api.on("before_agent_reply", sayReminder, { eligibleTriggers: ["cron"] });
}
