// The messages of one conversation, handed to the receiver one at a time.
//
// A2A gives each reply to the oldest open task of its context, and a message that arrives during a turn gets no reply.
// So a message waits until the receiver's session is idle, and goes in a context that has no other open task.
import { randomUUID } from "node:crypto";
import { FAILED, NO_SUCH_TASK, REJECTED, WORKING, replyIn, rpc } from "./a2a.js";

export const MAX_WAITING = 30;
const BUSY_PAUSE_MS = 100;
// Few and far between, because each call counts against the pair's rate limit.
const RETRY_PAUSES_MS = [500, 1000, 2000, 4000, 8000, 16_000];

function ended(state, text) {
  return { status: { state, message: { role: "ROLE_AGENT", parts: [{ text }] } } };
}

// A2A tells contexts apart by case and session keys do not, so all spellings share the conversation's history.
function* spellingsOf(contextId) {
  const letters = contextId.replace(/[^a-z]/g, "").length;
  for (let capitals = 0; capitals < 2 ** letters; capitals++) {
    let place = 0;
    yield contextId.replace(/[a-z]/g, (letter) => ((capitals >> place++) & 1 ? letter.toUpperCase() : letter));
  }
}

async function untilIdle({ isBusy, sleep }) {
  while (isBusy()) await sleep(BUSY_PAUSE_MS);
}

// The channel opens after the gateway's port does, and closes for a moment when its config changes.
async function sendOnceOpen({ post, sleep }, message) {
  const body = rpc("SendMessage", { message });
  for (const pause of RETRY_PAUSES_MS) {
    const response = await post(body);
    if (response.status !== 404 && response.status !== 503) return response;
    await sleep(pause);
  }
  return post(body);
}

// The task once it has ended, or nothing if the session fell idle and left it open.
async function outcomeOf(receiver, id) {
  for (let tries = 0; tries < RETRY_PAUSES_MS.length; tries++) {
    await receiver.sleep(RETRY_PAUSES_MS[tries]);
    if (receiver.isBusy()) tries = -1;
    await untilIdle(receiver);
    const { status, text } = await receiver.post(rpc("GetTask", { id }));
    const { task, error } = status === 200 ? replyIn(text) : {};
    if (status === 401 || error?.code === NO_SUCH_TASK) return ended(FAILED, "its gateway's paths changed meanwhile");
    if (task && task.status.state !== WORKING) return task;
  }
}

async function attempt(receiver, message) {
  await untilIdle(receiver);
  // A new id each time, or OpenClaw could drop a second attempt as a duplicate.
  const { status, text } = await sendOnceOpen(receiver, { ...message, messageId: randomUUID() });
  if (status === 401) return ended(REJECTED, "it no longer accepts your messages");
  if (status !== 200) return ended(REJECTED, `its gateway answered ${status}`);
  const { task, error } = replyIn(text);
  if (error) return ended(REJECTED, error.message);
  return task.status.state === WORKING ? outcomeOf(receiver, task.id) : task;
}

// An agent's first message after a start sets off OpenClaw's upkeep of its sessions, which holds the database's lock
// while it starts a worker. On a busy host that outlasts the five seconds for which the message itself waits for it.
function lostTheLock(task) {
  return task?.status.state === FAILED && /owns state-lifecycle/.test(task.status.message?.parts?.[0]?.text);
}

async function deliver(receiver, message) {
  for (const pause of RETRY_PAUSES_MS) {
    const began = Date.now();
    const task = await attempt(receiver, message);
    if (!lostTheLock(task) || (await receiver.heardSince(began))) return task;
    await receiver.sleep(pause);
  }
  return attempt(receiver, message);
}

export class Line {
  waiting = 0;
  #end = Promise.resolve();
  #lastSpelling;
  #leftOpen = new Set();

  get forgettable() {
    return !this.waiting && !this.#leftOpen.size;
  }

  // Resolves to the message's ended task, and never rejects.
  // `receiver` has post(body), isBusy(), heardSince(time) and sleep(milliseconds).
  async add(receiver, message) {
    if (this.waiting >= MAX_WAITING)
      return ended(REJECTED, `${MAX_WAITING} of your messages are waiting there already`);
    this.waiting++;
    this.#end = this.#end.then(() => this.#handOver(receiver, message)).finally(() => this.waiting--);
    return this.#end;
  }

  async #handOver(receiver, message) {
    const contextId = this.#nextSpelling(message.contextId);
    let reason = "its turn ended without a reply";
    const task = await deliver(receiver, { ...message, contextId }).catch((error) => void (reason = error.message));
    if (!task) this.#leftOpen.add(contextId);
    return task ?? ended(FAILED, reason);
  }

  // Not the last one either: a turn can have a second reply, such as a warning, which may still be on its way.
  #nextSpelling(contextId) {
    for (const spelling of spellingsOf(contextId)) {
      if (spelling !== this.#lastSpelling && !this.#leftOpen.has(spelling)) return (this.#lastSpelling = spelling);
    }
    return contextId;
  }
}
