// What one peer has sent: a line for each of its conversations, and a ticket for each message.
import { WORKING } from "./a2a.js";
import { Line } from "./line.js";

export const MAX_TICKETS = 200;
export const KEPT_MS = 24 * 3600_000;

export class Desk {
  #lines = new Map();
  #tickets = new Map();

  // The ticket is the message's id. A message that is sent twice is delivered once.
  take(receiver, message) {
    const { messageId: id, contextId } = message;
    if (this.has(id)) return;
    if (!this.#lines.has(contextId)) this.#lines.set(contextId, new Line());
    const ticket = { contextId, task: { status: { state: WORKING } } };
    const line = this.#lines.get(contextId);
    ticket.ended = line.add(receiver, message).then((task) => Object.assign(ticket, { task, endedAt: Date.now() }));
    this.#tickets.set(id, ticket);
  }

  has(id) {
    this.#forgetOld();
    return this.#tickets.has(id);
  }

  // The ticket's task, when it has ended or the time is up.
  async wait(id, milliseconds) {
    const ticket = this.#tickets.get(id);
    let timer;
    await Promise.race([ticket.ended, new Promise((resolve) => (timer = setTimeout(resolve, milliseconds)))]);
    clearTimeout(timer);
    return { ...ticket.task, id, contextId: ticket.contextId };
  }

  #forgetOld() {
    const ended = [...this.#tickets].filter(([, ticket]) => ticket.endedAt);
    ended.sort(([, one], [, other]) => other.endedAt - one.endedAt);
    for (const [newer, [id, { endedAt }]] of ended.entries()) {
      if (newer >= MAX_TICKETS || Date.now() - endedAt > KEPT_MS) this.#tickets.delete(id);
    }
    const inUse = new Set([...this.#tickets.values()].map((ticket) => ticket.contextId));
    for (const [contextId, line] of this.#lines) {
      if (line.forgettable && !inUse.has(contextId)) this.#lines.delete(contextId);
    }
  }
}
