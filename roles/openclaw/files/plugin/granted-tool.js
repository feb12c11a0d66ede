// A tool that an agent has only while the plugin's settings grant it something.

// Read at each call, so that a path that was closed during a turn is closed for that turn too.
export function currentFor(api, agentId) {
  return () => {
    const config = api.runtime.config.current();
    const settings = config.plugins?.entries?.clawfleet?.config ?? {};
    // Revoking an agent removes its entry, and leaves these settings.
    const exists = (agent) => Object.hasOwn(config.agents?.entries ?? {}, agent);
    const given = (exists(agentId) && settings.agents?.[agentId]) || {};
    return { config, settings, grants: { ...given, reads: given.reads?.filter(exists) } };
  };
}

export function registerTool(api, name, make) {
  api.registerTool(
    (context) => {
      const tool = make({ api, context, current: currentFor(api, context.agentId) });
      const execute = async (_call, input, signal) => ({
        content: [{ type: "text", text: await tool.run(input, signal) }],
      });
      return tool && { name, description: tool.description, parameters: tool.parameters, execute };
    },
    { name, optional: true },
  );
}
