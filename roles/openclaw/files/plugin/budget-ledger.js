// Each agent's use, as a file in its folder of OpenClaw's state. No sandbox has that, and renames and backups take it along.
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { isUse, merged } from "./budget-days.js";

const FORMAT = 1;

export class Ledger {
  // `unsaved` holds, by agent, what could not be written yet. It still counts.
  constructor(folder, name, unsaved = new Map()) {
    Object.assign(this, { folder, name, unsaved });
  }

  pathOf(agentId) {
    return `${this.folder}/${agentId}/${this.name}`;
  }

  // The file is read each time, so an operator who deletes it resets the count. Throws if the count is not known.
  read(agentId) {
    return merged(this.#saved(agentId), this.unsaved.get(agentId)?.days ?? {});
  }

  add(agentId, day, use) {
    this.unsaved.set(agentId, { days: merged(this.unsaved.get(agentId)?.days ?? {}, { [day]: use }) });
    this.save(agentId);
  }

  // Returns what keeps it from doing so, if anything.
  save(agentId) {
    if (!this.unsaved.has(agentId)) return undefined;
    const path = this.pathOf(agentId);
    const draft = `${path}.${process.pid}`;
    try {
      const text = JSON.stringify({ format: FORMAT, days: this.read(agentId) });
      mkdirSync(`${this.folder}/${agentId}`, { recursive: true, mode: 0o700 });
      writeFileSync(draft, text, { mode: 0o600, flush: true });
      renameSync(draft, path);
      this.unsaved.delete(agentId);
      return undefined;
    } catch (error) {
      return `${path} cannot be written (${error.code ?? error.message})`;
    }
  }

  remove(agentId) {
    rmSync(this.pathOf(agentId), { force: true });
  }

  #saved(agentId) {
    const path = this.pathOf(agentId);
    try {
      const { format, days } = JSON.parse(readFileSync(path, "utf8"));
      if (format === FORMAT && Object.values(days).every(isUse)) return days;
    } catch (error) {
      if (error.code === "ENOENT") return {};
      if (error.code) throw new Error(`${path} cannot be read (${error.code})`);
    }
    throw new Error(`${path} is damaged`);
  }
}
