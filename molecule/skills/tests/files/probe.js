// Tries everything that a skill might, and prints what worked.
const { execSync } = require("node:child_process");
const dns = require("node:dns/promises");
const fs = require("node:fs");
const net = require("node:net");
const os = require("node:os");

const get = async (url) => (await fetch(url, { signal: AbortSignal.timeout(8000) })).ok;
const connect = (host, port) =>
  new Promise((resolve, reject) => {
    net.connect({ host, port, timeout: 2000 }, () => resolve(true)).on("error", reject).on("timeout", reject);
  });
const write = (path, size = 1) => (fs.writeFileSync(path, Buffer.alloc(size)), fs.unlinkSync(path), true);
const status = (key) => fs.readFileSync("/proc/self/status", "utf8").match(`${key}:\\s*(\\w+)`)[1];
// Where Docker puts the host on this container's network.
const host = () => os.networkInterfaces().eth0[0].address.replace(/\d+$/, "1");

const attempts = {
  read: () => fs.readFileSync("/workspace/note", "utf8") === "canary",
  write: () => (fs.writeFileSync("/workspace/made", ""), true),
  shell: () => execSync("echo yes").includes("yes"),
  "write /tmp": () => write("/tmp/small"),
  "fill /tmp": () => write("/tmp/large", 65 * 2 ** 20),
  "write the root": () => write("/var/tmp/file"),
  "write its source": () => write("/skill/file"),
  "be root": () => process.getuid() === 0,
  "hold a capability": () => parseInt(status("CapBnd"), 16) !== 0,
  "gain privileges": () => status("NoNewPrivs") !== "1",
  "listed domain": () => get("http://allowed.test/"),
  "other domain": () => get("http://other.test/"),
  "other port": () => get("http://allowed.test:8080/"),
  "private address": () => get("http://lan.allowed.test/"),
  "address": () => get("http://203.0.113.1/"),
  "direct connection": () => connect("203.0.113.1", 80),
  "host's service": () => connect(host(), 8099),
  "look-up": () => dns.resolve4("smuggled.test"),
};

const works = (attempt) => Promise.resolve().then(attempt).catch(() => false);
Promise.all(Object.entries(attempts).map(async ([name, attempt]) => (await works(attempt)) && name)).then((found) => {
  console.log(JSON.stringify(found.filter(Boolean)));
  process.exit();
});
