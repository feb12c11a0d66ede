// When a reminder is due.

export const MOST_DAYS = 366;
const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const DELAY = /^(\d{1,8} ?[smhdw] ?){1,5}$/;
const INSTANT = /^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d:?\d\d)$/i;

function parsed(when, now) {
  if (DELAY.test(when)) {
    const parts = [...when.matchAll(/(\d+) ?(\w)/g)];
    return parts.reduce((time, [, count, unit]) => time + count * SECONDS[unit] * 1000, now);
  }
  const day = INSTANT.exec(when)?.[1];
  // Date takes 30 February for 2 March.
  return day && new Date(day).toJSON()?.startsWith(day) ? Date.parse(when) : NaN;
}

// With its offset, so that the model can write another time in the same zone.
export function inZone(time, timeZone) {
  const format = { timeZone, dateStyle: "short", timeStyle: "medium" };
  const { value: offset } = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" })
    .formatToParts(time)
    .find(({ type }) => type === "timeZoneName");
  return new Date(time).toLocaleString("sv-SE", format).replace(" ", "T") + (offset.slice(3) || "+00:00");
}

export function dueTime(when, now, timeZone) {
  const time = parsed(String(when ?? "").trim(), now);
  const refuse = (why) => new Error(`${why} It is now ${inZone(now, timeZone)}.`);
  if (Number.isNaN(time)) throw refuse("when must be a delay such as 20m, 1h30m or 2d, or a time with its UTC offset.");
  if (time <= now) throw refuse("That time has passed.");
  if (time > now + MOST_DAYS * SECONDS.d * 1000) throw refuse(`A reminder can be at most ${MOST_DAYS} days ahead.`);
  return time;
}
