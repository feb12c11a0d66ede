// OpenClaw's A2A channel, with the habits that the plugin must live with: a reply completes the oldest open task of its
// context, a message that arrives during a turn gets none, and a session is still busy just after its reply.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

export const sessionKeyOf = (peerAndContext) => `agent:far:a2a:default:direct:${peerAndContext}`.toLowerCase();

// The last line of a message is the reply: `WORD [MILLISECONDS]`. SILENT gives no reply, and TWICE gives two.
export class A2a {
  busy = new Set();
  heard = [];
  tasks = new Map();
  replyTimeoutMs = 200;

  async call(peer, body) {
    const { method, params } = JSON.parse(body);
    if (method === "SendMessage") return { result: { task: await this.#send(peer, params.message) } };
    const found = this.tasks.get(params.id);
    return found?.peer === peer ? { result: found.task } : { error: { code: -32001, message: "Task not found" } };
  }

  async #send(peer, { contextId, parts }) {
    const task = { id: randomUUID(), contextId, status: { state: "TASK_STATE_WORKING" } };
    const ended = new Promise((end) => this.tasks.set(task.id, { peer, task, end }));
    this.#turn(peer, contextId, ...parts[0].text.split("\n").at(-1).split(" "));
    await Promise.race([ended, sleep(this.replyTimeoutMs)]);
    return task;
  }

  async #turn(peer, contextId, word, milliseconds = 0) {
    const session = sessionKeyOf(`${peer}:${contextId}`);
    this.heard.push({ session, word });
    if (this.busy.has(session)) return;
    this.busy.add(session);
    await sleep(Number(milliseconds));
    if (word !== "SILENT") this.#complete(peer, contextId, word);
    await sleep(10);
    this.busy.delete(session);
    if (word === "TWICE") await sleep(150).then(() => this.#complete(peer, contextId, "a warning"));
  }

  #complete(peer, contextId, text) {
    const isOpen = (one) => one.peer === peer && one.task.contextId === contextId && !one.task.artifacts;
    const oldest = [...this.tasks.values()].find(isOpen);
    if (!oldest) return;
    Object.assign(oldest.task, { status: { state: "TASK_STATE_COMPLETED" }, artifacts: [{ parts: [{ text }] }] });
    oldest.end();
  }
}
