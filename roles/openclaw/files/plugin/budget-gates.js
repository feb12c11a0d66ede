// Where a turn meets its budget. The call that crosses a limit is paid for, so if it is the answer, it is delivered.

// Reminders and the proof of an upgrade ask no model, and verify expects the other guards' refusals.
const LAST = { priority: -100 };
// A call that another guard refuses must end the turn too.
const FIRST = { priority: 100 };

export function registerGates(api, meter) {
  const refusal = async (run) => {
    await meter.settled();
    return meter.refusal(run);
  };
  // As an answer it reads plainly, and is no error for which the scheduler would turn a job off.
  const answer = async (_event, run) => {
    const text = await refusal(run);
    return text ? { handled: true, reply: { text } } : undefined;
  };
  // Not every turn passes the hook above, and only this one refuses a turn when it throws.
  const admit = async (_event, run) => {
    const message = await refusal(run);
    return message ? { outcome: "block", reason: message, message } : { outcome: "pass" };
  };
  const proceed = async (_event, run) => {
    const blockReason = run.runId && (await refusal(run));
    if (!blockReason) return undefined;
    await meter.stop(run, blockReason);
    return { block: true, blockReason };
  };
  // Of an aborted turn OpenClaw tells the chat only that it failed, and to try again.
  const explain = ({ kind, payload, runId }) => {
    const why = kind === "final" && runId && meter.memory.stopped.get(runId);
    if (!why) return undefined;
    const isNotice = payload.isError || !payload.text || payload.text.includes(runId);
    return { payload: { ...payload, text: isNotice ? why : `${payload.text}\n\n${why}` } };
  };
  api.on("reply_payload_sending", explain);
  api.on("before_agent_reply", answer, LAST);
  api.on("before_agent_run", admit, LAST);
  api.on("before_tool_call", proceed, FIRST);
}
