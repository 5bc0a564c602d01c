// The options of Intl.DateTimeFormat, and the pattern that they choose from builder/intl/services/dates.cjs.

import { unsupported } from "../core/errors.ts";
import { loadData, supportedValues } from "./data.ts";
import { COMPONENTS } from "./date-components.ts";
import { canonicalizeLocaleList, numberingSystemRule, resolveLocale } from "./negotiation.ts";
import { Options } from "./options.ts";
import { TimeZone } from "./time-zones.ts";

export interface DateData {
  calendar: string;
  numberingSystem: string;
  digits: string;
  hourCycles: Record<"usual" | "twelve" | "twentyFour", string>;
  decimal: string;
  joiners: Record<string, string>;
  keys: Record<string, number | undefined>;
  /** Each is the key of the fields that it shows, "|", and the pattern. */
  patterns: string[];
  ranges: { keys: Record<string, number[] | undefined>; patterns: (string | null)[] };
  lists: string[][];
}

type Fields = Record<string, string | undefined>;

/** Which fields a caller needs one of, and which it shows if it has none. */
export interface Purpose {
  method: string;
  required: "date" | "time" | "any";
  defaults: "date" | "time" | "all";
}

export type Settings = ReturnType<typeof readSettings>;

const FIELDS = Object.entries(COMPONENTS);
const STYLES = ["full", "long", "medium", "short"];
const CYCLES = ["h11", "h12", "h23", "h24"];
const NONE = "00000";

export function readSettings(locales: unknown, source: unknown, purpose: Purpose) {
  const requested = canonicalizeLocaleList(locales);
  const options = new Options(source, purpose.method);
  options.localeMatcher();
  const calendarOption = options.keyword("calendar");
  const numberingOption = options.keyword("numberingSystem");
  const hour12 = options.boolean("hour12");
  const cycleOption = options.choice("hourCycle", CYCLES);
  const { locale, dataLocale, keywords } = resolveLocale(requested, {
    ca: { option: calendarOption, isValid: (name) => name === "gregory" || supportedValues("calendar")!.includes(name) },
    hc: { option: cycleOption, isValid: (cycle) => hour12 === undefined && CYCLES.includes(cycle) },
    nu: numberingSystemRule(numberingOption),
  });
  const data = loadData<DateData>("dates", dataLocale);
  const { ca: calendar = data.calendar, nu: numberingSystem = data.numberingSystem } = keywords;
  if (calendar !== data.calendar) throw unsupported(`The calendar "${calendar}" in "${locale}"`);
  if (numberingSystem !== data.numberingSystem && numberingSystem !== "latn") {
    throw unsupported(`The numbering system "${numberingSystem}" for dates in "${locale}"`);
  }
  const hourCycle = keywords.hc ?? data.hourCycles[hour12 === undefined ? "usual" : hour12 ? "twelve" : "twentyFour"];
  const zone = new TimeZone(options.string("timeZone"));
  const fields: Fields = {};
  for (const [name, values] of FIELDS) fields[name] = options.choice(name, values);
  const fractionDigits = options.integer("fractionalSecondDigits", 1, 3);
  options.choice("formatMatcher", ["best fit", "basic"]);
  const dateStyle = options.choice("dateStyle", STYLES);
  const timeStyle = options.choice("timeStyle", STYLES);

  const isStyled = Boolean(dateStyle || timeStyle);
  const isHourAsked = Boolean(fields.hour || timeStyle);
  if (isStyled) checkStyles(dateStyle, timeStyle, Object.values(fields).some(Boolean) || !!fractionDigits, purpose);
  else addDefaults(fields, fractionDigits, purpose);
  const key = isStyled ? `${dateStyle ?? ""}/${timeStyle ? timeStyle + hourCycle : ""}` : keyOf(fields, hourCycle);
  const found = findPattern(data, key, fields);
  // A fraction just follows the seconds, unless fields are skipped, as in hours with seconds.
  const isGapped = fields.second && !fields.minute && (fields.hour || fields.dayPeriod || fields.timeZoneName);
  if (!found || (fractionDigits && (!fields.second || isGapped))) {
    const names = [...Object.keys(fields).filter((name) => fields[name]), fractionDigits && "fractionalSecondDigits"];
    throw unsupported(`A date format with just ${names.filter(Boolean).join(", ")}`);
  }
  let [shownKey, pattern] = found;
  const isNative = numberingSystem === data.numberingSystem;
  if (fractionDigits) {
    pattern = pattern.replace(/\{second:\d\}/, `$&${isNative ? data.decimal : "."}{fractionalSecond:${fractionDigits}}`);
  }
  const { timeZoneName, ...shown } = isStyled ? ({} as Fields) : fieldsOf(shownKey);
  // For an hour that it adds itself, V8 leaves the pattern's own way of counting, which is from 0 only in Japanese.
  const ownCycle = hourCycle >= "h23" ? "h23" : dataLocale === "ja" ? "h11" : "h12";
  return {
    data,
    dataLocale,
    key,
    pattern,
    zone,
    hourCycle: isHourAsked ? hourCycle : ownCycle,
    zoneStyle: timeZoneName ?? (timeStyle === "full" ? "long" : "short"),
    digits: isNative ? data.digits : "0123456789",
    resolved: {
      locale,
      calendar,
      numberingSystem,
      timeZone: zone.id,
      hourCycle: isHourAsked ? hourCycle : undefined,
      hour12: isHourAsked ? hourCycle < "h23" : undefined,
      ...shown,
      fractionalSecondDigits: fractionDigits,
      timeZoneName,
      dateStyle,
      timeStyle,
    },
  };
}

function checkStyles(dateStyle: unknown, timeStyle: unknown, hasFields: boolean, { required }: Purpose): void {
  if (hasFields) throw new TypeError("Invalid option : option");
  if (required === "date" && timeStyle) throw new TypeError("Invalid option : timeStyle");
  if (required === "time" && dateStyle) throw new TypeError("Invalid option : dateStyle");
}

function addDefaults(fields: Fields, fractionDigits: number | undefined, { required, defaults }: Purpose): void {
  const hasDate = fields.weekday || fields.year || fields.month || fields.day;
  const hasTime = fields.dayPeriod || fields.hour || fields.minute || fields.second || fractionDigits;
  if ((required !== "time" && hasDate) || (required !== "date" && hasTime)) return;
  if (defaults !== "time") fields.year = fields.month = fields.day = "numeric";
  if (defaults !== "date") fields.hour = fields.minute = fields.second = "numeric";
}

function keyOf(fields: Fields, hourCycle: string): string {
  const digits = FIELDS.map(([name, values]) => values.indexOf(fields[name]!) + 1).join("");
  return fields.hour ? digits + hourCycle : digits;
}

function fieldsOf(key: string): Fields {
  return Object.fromEntries(FIELDS.map(([name, values], index) => [name, values[+key[index] - 1]]));
}

/** As ICU does: one pattern for all the fields if there is one, and otherwise a date's joined to a time's. */
function findPattern(data: DateData, key: string, { month, weekday }: Fields): string[] | undefined {
  const find = (wanted: string) => data.patterns[data.keys[wanted]!]?.split("|") as string[] | undefined;
  const whole = find(key);
  if (whole) return whole;
  const timeKey = NONE + key.slice(5);
  const date = find(key.slice(0, 5) + NONE);
  const time = /^0{9}[1-9]$/.test(timeKey) ? [timeKey, "{timeZoneName:0}"] : find(timeKey);
  if (!date || !time) return undefined;
  const joiner = data.joiners[month === "long" ? (weekday ? "full" : "long") : month === "short" ? "medium" : "short"];
  return [date[0].slice(0, 5) + time[0].slice(5), joiner.replace("<date>", date[1]).replace("<time>", time[1])];
}
