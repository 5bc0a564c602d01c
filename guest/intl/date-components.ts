// The components of a date. builder/intl/date-patterns.cjs records its patterns by this same table.

const TEXT = ["narrow", "short", "long"];
const NUMBER = ["numeric", "2-digit"];

/** A pattern's key has a digit for each: 0 if absent, or 1 + the place of its value here. */
export const COMPONENTS = {
  weekday: TEXT,
  era: TEXT,
  year: NUMBER,
  month: [...NUMBER, ...TEXT],
  day: NUMBER,
  dayPeriod: TEXT,
  hour: NUMBER,
  minute: NUMBER,
  second: NUMBER,
  timeZoneName: ["short", "long", "shortOffset", "longOffset", "shortGeneric", "longGeneric"],
};
