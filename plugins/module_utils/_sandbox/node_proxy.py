"""What a sandbox's Node loads first. Debian's is older than NODE_USE_ENV_PROXY, and would ignore the proxy."""

from __future__ import annotations

NODE_PRELOAD_TEXT = """\
// Sends fetch and https through $https_proxy, in a Node that cannot do so by itself.
const { https_proxy: proxy, no_proxy: direct = "" } = process.env;
if (proxy && !process.allowedNodeEnvironmentFlags.has("--use-env-proxy")) {
  const { globalAgent } = require("https");
  const connect = globalAgent.createConnection.bind(globalAgent);
  globalAgent.createConnection = (options, done) => {
    if (direct.split(",").includes(options.host)) return connect(options);
    require("http")
      .request(proxy, { method: "CONNECT", path: `${options.host}:${options.port}`, agent: false })
      .on("connect", ({ statusCode }, socket) => {
        if (statusCode === 200) return done(null, connect({ ...options, socket }));
        socket.destroy();
        done(new Error(`The proxy answered ${statusCode} for ${options.host}`));
      })
      .on("error", done)
      .end();
  };

  const { fetch } = globalThis;
  let dispatcher;
  if (fetch) {
    globalThis.fetch = (resource, options) => {
      const { emitWarning } = process;
      try {
        // It would call itself experimental in each program's output.
        process.emitWarning = () => {};
        dispatcher ??= new (require("undici").EnvHttpProxyAgent)();
      } catch {
        // Only Debian's Node has this library at hand.
      } finally {
        process.emitWarning = emitWarning;
      }
      return fetch(resource, { dispatcher, ...options });
    };
  }
}
"""
