// With a list of host names, OpenClaw refuses a sandboxed browser's `open`, which models try first, and takes `navigate`.

export function openByNavigating(config, { toolName, params }, { agentId }) {
  const listed = config.browser?.ssrfPolicy?.dangerouslyAllowPrivateNetwork === false;
  const sandboxed = config.agents?.entries?.[agentId]?.sandbox?.browser?.enabled;
  if (toolName !== "browser" || params.action !== "open" || !listed || !sandboxed) return undefined;
  const url = String(params.targetUrl ?? params.url).trim();
  return /^https?:/i.test(url) ? { params: { ...params, action: "navigate" } } : undefined;
}
