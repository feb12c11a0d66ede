import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs/promises";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { keepMemoryToWorkspace } from "./plugin/memory-files.js";

const home = fileURLToPath(new URL("home", import.meta.url));
const read = (path) => fs.readFile(`${home}/${path}`, "utf-8");
const entries = {
  main: { workspace: `${home}/main`, sandbox: { mode: "off" } },
  // The operator may have moved a workspace, and left a link.
  scout: { workspace: `${home}/scout`, sandbox: { mode: "all" } },
};
for (const folder of ["main", "moved/memory", "moved-too"]) await fs.mkdir(`${home}/${folder}`, { recursive: true });
await fs.writeFile(`${home}/moved/memory/own.md`, "own");
await fs.writeFile(`${home}/moved-too/secret.md`, "secret");
const links = {
  scout: "moved",
  "scout/memory/alias.md": "own.md",
  "scout/MEMORY.md": "../moved-too/secret.md",
  "scout/USER.md": `${home}/moved-too/secret.md`,
  "scout/memory/folder": "../../moved-too",
  "main/MEMORY.md": "../moved-too/secret.md",
};
for (const [path, target] of Object.entries(links)) await fs.symlink(target, `${home}/${path}`);
execFileSync("mkfifo", [`${home}/scout/memory/pipe.md`]);
// As a reload of the plugin does.
keepMemoryToWorkspace(() => assert.fail("the earlier one is still asked"));
keepMemoryToWorkspace(() => ({ agents: { entries } }));

test("an agent's own notes are read", async () => {
  assert.deepEqual([await read("scout/memory/own.md"), await read("scout/memory/alias.md")], ["own", "own"]);
});

test("what lies outside its workspace, or is no file, counts as gone", async () => {
  for (const path of ["MEMORY.md", "USER.md", "memory/folder/secret.md", "memory/pipe.md"]) {
    await assert.rejects(read(`scout/${path}`), { code: "ENOENT" }, path);
  }
});

test("all other reads are as they were", async () => {
  assert.equal(await read("main/MEMORY.md"), "secret");
  assert.deepEqual(await fs.readFile(new URL("home/moved-too/secret.md", import.meta.url)), Buffer.from("secret"));
});
