// An agent's use by day, and what its limits say of it. Days are those of UTC. Pure.
const DAY_MS = 86_400_000;
const KEPT_DAYS = 35;
// `missed` counts calls of which OpenClaw sent no report. The lists name models.
const NOTHING = { tokens: 0, usd: 0, calls: 0, missed: 0, unpriced: [], estimated: [] };

export const dayOf = (time) => new Date(time).toISOString().slice(0, 10);

export function sum(...uses) {
  const add = (one, other) => (Array.isArray(one) ? [...new Set([...one, ...other])].sort() : one + other);
  const total = ([key, none]) => [key, uses.map((use) => use?.[key] ?? none).reduce(add, none)];
  return Object.fromEntries(Object.entries(NOTHING).map(total));
}

export function isUse(use) {
  const fits = ([key, none]) => (Array.isArray(none) ? Array.isArray(use?.[key]) : Number.isFinite(use?.[key]));
  return Object.entries(NOTHING).every(fits);
}

export function merged(days, more) {
  const kept = Object.keys({ ...days, ...more }).sort().slice(-KEPT_DAYS);
  return Object.fromEntries(kept.map((day) => [day, sum(days[day], more[day])]));
}

export function thisWeek(days, now) {
  const sinceMonday = (new Date(now).getUTCDay() + 6) % 7;
  return sum(...Array.from({ length: sinceMonday + 1 }, (_, back) => days[dayOf(now - back * DAY_MS)]));
}

// The limit that this use has reached, in words.
export function reached(budget, { tokens, usd }) {
  if (tokens >= budget.tokens) return `${budget.tokens.toLocaleString("en-US")} tokens`;
  return usd >= budget.usd ? `$${budget.usd}` : undefined;
}

// A call with no reported use would look free, so it counts by its size. An agent can abort its own tasks' calls.
export function useOf(call, answered) {
  const { provider, model, usage = {}, failureKind, requestPayloadBytes = 0, responseStreamBytes = 0 } = call;
  const parts = ["input", "output", "cacheRead", "cacheWrite"].reduce((total, key) => total + (usage[key] ?? 0), 0);
  const [tokens, usd, name] = [Math.max(parts, usage.total ?? 0), usage.cost?.total ?? 0, `${provider}/${model}`];
  if (tokens > 0) return { calls: 1, tokens, usd, unpriced: usd > 0 ? [] : [name] };
  const bySize = { calls: 1, tokens: Math.ceil((requestPayloadBytes + responseStreamBytes) / 4) };
  if (answered) return { ...bySize, estimated: [name] };
  // Only a call that was cut off has a kind of failure. One that its provider refused costs nothing.
  return failureKind && requestPayloadBytes > 0 ? bySize : undefined;
}
