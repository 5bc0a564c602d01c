// Reads ICU's patterns back from the parts that it prints, for the recorders of dates and of date ranges.
//
// A pattern is text with fields in it: `{day:2}` is a number of two digits, and `{month:#3}` a name from list 3.

const { COMPONENTS } = require("../../guest/intl/date-components.ts");

const STYLES = [undefined, "full", "long", "medium", "short"];
const DAY = 86_400_000;

function keyOf(options) {
  const { dateStyle = "", timeStyle = "", hourCycle = "" } = options;
  if (dateStyle || timeStyle) return `${dateStyle}/${timeStyle}${timeStyle && hourCycle}`;
  const digits = Object.entries(COMPONENTS).map(([name, values]) => values.indexOf(options[name]) + 1);
  return digits.join("") + (options.hour ? hourCycle : "");
}

/** Every way to choose one value for each option. */
function product(choices) {
  return Object.entries(choices).reduce(
    (all, [name, values]) => all.flatMap((options) => values.map((value) => ({ ...options, [name]: value }))),
    [{}],
  );
}

const anyOf = (...names) => Object.fromEntries(names.map((name) => [name, [undefined, ...COMPONENTS[name]]]));

class PatternReader {
  lists = [];
  #listIds = new Map();

  constructor(locale) {
    this.locale = locale;
    const { calendar, numberingSystem } = this.formatter({}).resolvedOptions();
    const number = new Intl.NumberFormat("en", { numberingSystem });
    this.calendar = calendar;
    this.numberingSystem = numberingSystem;
    this.digits = Array.from({ length: 10 }, (_, digit) => number.format(digit)).join("");
  }

  formatter(options) {
    return new Intl.DateTimeFormat(this.locale, { ...options, timeZone: "UTC" });
  }

  /** By default each field has one digit, so that padding shows. */
  moment({ year = 0, month = 1, day = 3, hour = 4, minute = 5, second = 6 } = {}) {
    return Date.UTC(2009 + year, month, day, hour, minute, second);
  }

  isNumber(text) {
    return this.digits.includes(text[0]) && this.digits.includes(text.at(-1));
  }

  /** A numeric field, or undefined for one that prints a name. */
  numericField({ type, value }) {
    if (type === "timeZoneName") return `{${type}:0}`;
    if (!this.isNumber(value)) return undefined;
    return `{${type}:${value.length === 2 ? 2 : 1}}`;
  }

  read(format, options) {
    const parts = format.formatToParts(this.moment());
    const shown = ["year", "day", "minute"].map((type) => parts.some((part) => part.type === type));
    const fields = parts.map((part, index) => {
      const { type, value } = part;
      if (type === "literal") return value;
      // Names that agree here, in the same surroundings, are taken to be the same list.
      const context = [type, value, options[type], shown, parts[index - 1]?.value, parts[index + 1]?.value];
      return this.numericField(part) ?? `{${type}:#${this.#listId(context.join(), format, type, index)}}`;
    });
    return fields.join("");
  }

  #listId(context, format, type, index) {
    if (!this.#listIds.has(context)) {
      const names = this.#samples(type).map((time) => format.formatToParts(time)[index].value);
      const known = this.lists.findIndex((list) => list.join() === names.join());
      this.#listIds.set(context, known >= 0 ? known : this.lists.push(names) - 1);
    }
    return this.#listIds.get(context);
  }

  #samples(type) {
    const count = (length, make) => Array.from({ length }, (_, index) => make(index));
    if (type === "month") return count(12, (month) => this.moment({ month }));
    if (type === "weekday") return count(7, (day) => (3 + day) * DAY);
    if (type === "era") return [Date.UTC(-5, 0), 0];
    if (type === "dayPeriod") return [...count(24, (hour) => this.moment({ hour })), DAY / 2];
    throw new Error(`${this.locale} prints its ${type} as a name`);
  }
}

/** Stores each distinct value once. */
class Pool {
  #ids = new Map();

  add(text) {
    if (!this.#ids.has(text)) this.#ids.set(text, this.#ids.size);
    return this.#ids.get(text);
  }

  get values() {
    return [...this.#ids.keys()];
  }
}

module.exports = { COMPONENTS, STYLES, DAY, keyOf, product, anyOf, PatternReader, Pool };
