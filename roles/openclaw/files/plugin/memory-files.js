// OpenClaw's memory indexer checks that a file is no link, and then reads it by its name. An agent that swaps a link in
// between would find any file of the gateway's user in its next search. No setting or hook comes between the two, so
// this takes the place of the function that reads, and judges the file once it is open.
import { constants } from "node:fs";
import fs from "node:fs/promises";

const MEMORY = /\/(MEMORY\.md|USER\.md|memory\/.*)$/is;
// It outlasts a reload of the plugin.
const PLAIN_READ = Symbol.for("clawfleet.readFile");

function sandboxedWorkspaceOf(config, path) {
  const holdsIt = ({ workspace, sandbox }) => sandbox?.mode !== "off" && path.startsWith(`${workspace}/`);
  return Object.values(config?.agents?.entries ?? {}).find(holdsIt)?.workspace;
}

async function readWithin(workspace, path, options) {
  // Opening a pipe would otherwise wait for a writer.
  const file = await fs.open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const [opened, root] = await Promise.all([fs.readlink(`/proc/self/fd/${file.fd}`), fs.realpath(workspace)]);
    if (opened.startsWith(`${root}/`) && (await file.stat()).isFile()) return await file.readFile(options);
    // The indexer passes over a file that has gone.
    throw Object.assign(new Error(`${path} is not a file of its workspace`), { code: "ENOENT" });
  } finally {
    await file.close();
  }
}

export function keepMemoryToWorkspace(currentConfig) {
  const plainRead = (globalThis[PLAIN_READ] ??= fs.readFile);
  fs.readFile = async (path, options) => {
    const workspace = typeof path === "string" && MEMORY.test(path) && sandboxedWorkspaceOf(currentConfig(), path);
    return workspace ? readWithin(workspace, path, options) : plainRead(path, options);
  };
}
