/** A time as it was printed. What was not printed is marked, and `resolveStamp` fills it in. */
export interface Stamp {
  /** Epoch milliseconds; without `zoned`, the wall-clock reading taken as UTC. */
  ms: number;
  zoned: boolean;
  /** The year is a stand-in. */
  yearless?: boolean;
  /** Only the time of day is real. */
  dateless?: boolean;
}

export const epochStamp = (ms: number): Stamp => ({ ms: Math.floor(ms), zoned: true });

export function isoTime({ ms, zoned }: Stamp): string {
  const text = new Date(ms).toISOString();
  return zoned ? text : text.slice(0, -'Z'.length);
}

/** Undefined unless the whole date is known. */
export function fullTime(stamp: Stamp | undefined): string | undefined {
  return stamp && !stamp.yearless && !stamp.dateless ? isoTime(stamp) : undefined;
}

export function clockTime({ ms, zoned }: Stamp): string {
  const [, clock] = new Date(ms).toISOString().split(/[T.]/);
  return zoned ? `${clock} UTC` : clock;
}

export function dateAndTime(stamp: Stamp): string {
  if (stamp.dateless) return clockTime(stamp);
  const [date] = isoTime(stamp).split('T');
  return `${date} ${clockTime(stamp)}`;
}

const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];
const EPOCH_YEAR = 1970;
/** A leap year, so that February 29 survives until its year is known. */
const STAND_IN_YEAR = 2000;
/** No place is further from UTC than the Line Islands. */
const LARGEST_OFFSET_MINUTES = 14 * 60;
/** Abbreviations with one meaning. CST, IST, BST and their like have several, and stay zoneless. */
const ZONE_HOURS: ReadonlyMap<string, number> = new Map([
  ['Z', 0],
  ['UTC', 0],
  ['GMT', 0],
  ['EST', -5],
  ['EDT', -4],
  ['MST', -7],
  ['MDT', -6],
  ['PDT', -7],
  ['CET', 1],
  ['CEST', 2],
  ['EET', 2],
  ['EEST', 3],
  ['JST', 9],
  ['KST', 9],
]);

const CLOCK = '(?<hour>\\d\\d?):(?<minute>\\d\\d):(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9}))?';
const HALF = '(?: ?(?<half>[AP]M)\\b)?';
const MONTH = `(?<name>${MONTHS.join('|')})`;
const OFFSET = '(?:(?:UTC|GMT)[+-]\\d\\d?|[+-]\\d\\d)(?::?\\d\\d)?(?!\\d)';
const ZONE = `(?<zone>${OFFSET}|[A-Z]{3,4}\\b|Z)`;
const YEAR = '(?<year>(?:19|20)\\d\\d)(?![\\w.-])';
// Spaces are optional where a wrapped line may have lost them.
const LAYOUTS = {
  iso: `(?<year>\\d{4})-(?<month>\\d\\d)-(?<day>\\d\\d)[T ]?${CLOCK}${HALF} ?${ZONE}?`,
  ctime: `${MONTH} {0,2}(?<day>\\d\\d?) ?(?=\\d\\d:)${CLOCK}${HALF} ?(?:${ZONE} )?${YEAR}`,
  dayFirst: `(?<day>\\d\\d?) ${MONTH},? (?<year>\\d{4}),? ${CLOCK}${HALF} ?${ZONE}?`,
  syslog: `${MONTH} {1,2}(?<day>\\d\\d?) ${CLOCK}${HALF}`,
  klog: `\\b[IWEF](?<month>[01]\\d)(?<day>[0-3]\\d) ${CLOCK}`,
};
const WEEKDAY = '(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?';
const ANYWHERE = Object.values(LAYOUTS).map((layout) => new RegExp(layout, 'g'));
const WHOLE = Object.values(LAYOUTS).map((layout) => new RegExp(`^${WEEKDAY}${layout}$`, 'i'));
const TIME_OF_DAY = new RegExp(`^${CLOCK}$`);

/** The named groups of a layout. */
type Fields = Partial<Record<string, string>>;

function offsetMinutes(zone: string | undefined): number | undefined {
  if (!zone) return undefined;
  const namedHours = ZONE_HOURS.get(zone.toUpperCase());
  if (namedHours !== undefined) return namedHours * 60;
  const numeric = /([+-])(\d\d?):?([0-5]\d)?$/.exec(zone);
  if (!numeric) return undefined;
  const [, sign, hours, minutes = '0'] = numeric;
  const offset = Number(hours) * 60 + Number(minutes);
  if (offset > LARGEST_OFFSET_MINUTES) return undefined;
  return sign === '-' ? -offset : offset;
}

function monthIndex({ name, month = '1' }: Fields): number {
  if (!name) return Number(month) - 1;
  return MONTHS.findIndex((each) => each.toLowerCase() === name.toLowerCase());
}

/** Undefined for a day that the calendar does not have. */
function midnightOf(fields: Fields): number | undefined {
  const year = Number(fields.year ?? STAND_IN_YEAR);
  const month = monthIndex(fields);
  const midnight = Date.UTC(year, month, Number(fields.day ?? 1));
  const exists = year >= EPOCH_YEAR && new Date(midnight).getUTCMonth() === month;
  return exists ? midnight : undefined;
}

function hourOf({ hour, half }: Fields): number | undefined {
  const printed = Number(hour);
  if (!half) return printed < 24 ? printed : undefined;
  if (printed > 12) return undefined;
  return (printed % 12) + (half.toUpperCase() === 'PM' ? 12 : 0);
}

function msSinceMidnight(fields: Fields): number | undefined {
  const hour = hourOf(fields);
  const minute = Number(fields.minute);
  const second = Number(fields.second);
  // A leap second is printed as 60.
  if (hour === undefined || minute > 59 || second > 60) return undefined;
  const milliseconds = Number((fields.fraction ?? '').padEnd(3, '0').slice(0, 3));
  return ((hour * 60 + minute) * 60 + second) * 1000 + milliseconds;
}

function stampOf(fields: Fields): Stamp | undefined {
  const midnight = midnightOf(fields);
  const sinceMidnight = msSinceMidnight(fields);
  if (midnight === undefined || sinceMidnight === undefined) return undefined;
  const offset = offsetMinutes(fields.zone);
  const ms = midnight + sinceMidnight - (offset ?? 0) * 60_000;
  const zoned = offset !== undefined;
  if (!fields.day) return { ms, zoned, dateless: true };
  return fields.year ? { ms, zoned } : { ms, zoned, yearless: true };
}

/** The year counts most, then the zone, then the fraction of a second. */
function completeness({ yearless, zoned, ms }: Stamp): number {
  return (yearless ? 0 : 4) + (zoned ? 2 : 0) + (ms % 1000 ? 1 : 0);
}

/** The most complete time in a text. A log line's envelopes nest, each with its own. */
export function findStamp(text: string): Stamp | undefined {
  let best: Stamp | undefined;
  for (const layout of ANYWHERE) {
    layout.lastIndex = 0;
    for (let match = layout.exec(text); match; match = layout.exec(text)) {
      const stamp = stampOf(match.groups ?? {});
      if (stamp && (!best || completeness(stamp) > completeness(best))) best = stamp;
    }
    if (best && !best.yearless) break;
  }
  return best;
}

export function timeOfDay(text: string): Stamp | undefined {
  const fields = TIME_OF_DAY.exec(text)?.groups;
  return fields && stampOf(fields);
}

const EPOCH_SECONDS = /^@?(\d{10}(?:\.\d+)?)$/;
const EPOCH_MILLISECONDS = /^\d{13}$/;
/** The first clock of a text, if it has no seconds. */
const HOURS_AND_MINUTES = /^[^:]*:\d\d(?![:\d])/;
/** Go prints "+0100 CET". The offset says it all. */
const NAME_AFTER_OFFSET = /(?<= [+-]\d{4}) [A-Z]{3,4}$/;

/**
 * A time that a user typed: a date and time, with or without seconds and a zone, or an epoch.
 * Every character must be understood, since a dropped "PM" or "+2" moves the time by hours.
 */
export function parseTime(text: string): Stamp | undefined {
  const typed = text.trim().replace(/\s+/g, ' ');
  const seconds = EPOCH_SECONDS.exec(typed)?.[1];
  if (seconds) return epochStamp(Number(seconds) * 1000);
  if (EPOCH_MILLISECONDS.test(typed)) return epochStamp(Number(typed));

  const full = typed.replace(HOURS_AND_MINUTES, '$&:00').replace(NAME_AFTER_OFFSET, '');
  const fields = WHOLE.map((layout) => layout.exec(full)?.groups).find(Boolean);
  if (!fields) return undefined;
  const hasUnknownZone = fields.zone !== undefined && offsetMinutes(fields.zone) === undefined;
  return hasUnknownZone ? undefined : stampOf(fields);
}

/** A time that lacks them was most likely printed in whole seconds. */
export const hasMilliseconds = (ms: number): boolean => ms % 1000 !== 0;

/** No time zone is further than this from UTC. */
export const WIDEST_OFFSET_MS = 14 * 3_600_000;

const DAY = 86_400;

/** Undefined unless both are known, and on one clock: a local time does not compare with UTC. */
export function secondsBetween(
  before: Stamp | undefined,
  after: Stamp | undefined,
): number | undefined {
  if (!before || !after) return undefined;
  const seconds = (after.ms - before.ms) / 1000;
  // Times of day alone: the nearer reading, so that midnight can lie between them.
  if (before.dateless && after.dateless) return ((seconds + DAY * 1.5) % DAY) - DAY / 2;
  if (before.dateless || after.dateless) return undefined;
  return before.zoned === after.zoned ? seconds : undefined;
}
