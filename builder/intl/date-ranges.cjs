// formatRange: for the usual choices of fields, a pattern for each largest field in which the two dates may differ.
//
// `<`, `>` and `=` begin the start's, the end's and the shared text. An empty pattern means "print one date".

const { DAY, keyOf, Pool, product, STYLES } = require("./date-patterns.cjs");

const MONTHS = ["numeric", "2-digit", "short", "long"];
const NUMBER = ["numeric", "2-digit"];
const DATE = { weekday: [undefined, "short", "long"], year: [undefined, "numeric"] };
const CLOCK = { hour: NUMBER, hourCycle: ["h12", "h23"] };
const MARKS = { startRange: "<", endRange: ">", shared: "=" };

/** Keep in step with guest/intl/date-range.ts: year, month, day, half of the day, hour, minute, second. */
const DIFFERENCES = [{ year: 1 }, { month: 2 }, { day: 5 }, { hour: 16 }, { hour: 7 }, { minute: 8 }, { second: 9 }];

const choices = (hourCycle) => [
  ...product({ ...DATE, month: [undefined, ...MONTHS], day: [undefined, ...NUMBER] }).slice(1),
  ...product({ year: ["2-digit"], month: MONTHS, day: NUMBER }),
  ...product({ ...CLOCK, minute: [undefined, ...NUMBER], second: [undefined, "2-digit"] }),
  ...product({ ...CLOCK, minute: NUMBER, timeZoneName: ["short"] }),
  ...product({
    year: DATE.year,
    month: ["numeric", "short", "long"],
    day: ["numeric"],
    hour: NUMBER,
    minute: NUMBER,
    hourCycle: [hourCycle],
  }),
  ...product({ dateStyle: STYLES, timeStyle: STYLES, hourCycle: [hourCycle] }).slice(1),
];

function recordRanges(reader) {
  const pool = new Pool();
  const keys = {};
  for (const options of choices(reader.formatter({ hour: "numeric" }).resolvedOptions().hourCycle)) {
    const format = reader.formatter(options);
    keys[keyOf(options)] = DIFFERENCES.map((difference) => pool.add(readRange(reader, format, options, difference)));
  }
  return { keys, patterns: pool.values };
}

/** Null if the range prints a name or an hour in a way that no single date does. */
function readRange(reader, format, options, difference) {
  // The second probe runs backwards, to show the padding of both hours, and the months vary, to tell their lists apart.
  const probes = [
    [{}, difference],
    [{ month: 4, ...difference }, { month: 4 }],
    [{ month: 6 }, { month: 6, ...difference, ...(difference.month && { month: 5 }) }],
    [{ month: 8 }, { month: 8, ...difference, ...(difference.month && { month: 10 }) }],
  ];
  const print = (probe) => format.formatRangeToParts(...probe.map((fields) => reader.moment(fields)));
  const parts = print(probes[0]);
  if (parts.every((part) => part.source === "shared")) return "";
  let others;
  const fields = parts.map((part, index) => {
    if (part.type === "literal") return part.value;
    if (part.value === "UTC") return "{timeZoneName:short}";
    if (part.type !== "hour" && reader.numericField(part)) return reader.numericField(part);
    others ??= probes.slice(1).map(print);
    const sightings = [part, ...others.map((other) => other[index])].map((seen, probe) => ({
      ...seen,
      fields: probes[probe][seen.source === "endRange" ? 1 : 0],
    }));
    if (part.type !== "hour") return namedField(reader, sightings);
    const [morning, evening] = sightings.slice(0, 2).sort((a, b) => (a.fields.hour ?? 0) - (b.fields.hour ?? 0));
    const isRightCycle = (evening.value.at(-1) === reader.digits[6]) === (options.hourCycle === "h23");
    return evening.fields.hour !== 16 || isRightCycle ? reader.numericField(morning) : null;
  });
  if (fields.includes(null)) return null;
  const mark = (index) => (parts[index].source === parts[index - 1]?.source ? "" : MARKS[parts[index].source]);
  return fields.map((field, index) => mark(index) + field).join("");
}

function namedField(reader, sightings) {
  const agrees = (list) =>
    sightings.every(({ type, value, fields }) => {
      const weekday = (Math.floor(reader.moment(fields) / DAY) + 4) % 7;
      const places = { month: fields.month ?? 1, dayPeriod: fields.hour ?? 4, era: 1, weekday };
      return list[places[type]] === value;
    });
  const id = reader.lists.findIndex(agrees);
  return id < 0 ? null : `{${sightings[0].type}:#${id}}`;
}

module.exports = { recordRanges };
