import { Temporal } from 'temporal-polyfill';
import { remembered } from './lists';
import { InputError } from './problem';
import { quote, say } from './sentence';
import { isoTime, type Stamp } from './time';

/** What fills the gaps in printed times. */
export interface Calendar {
  /** Epoch milliseconds of the present. The core has no clock of its own. */
  now: number;
  /** The zone of times printed without one: an IANA name or an offset. */
  timezone?: string;
  /** The year of times printed without one. */
  year?: number;
}

const DAY_MS = 86_400_000;
/** Clocks are put forward and back on a quarter of an hour, so an offset holds throughout one. */
const OFFSET_HOLDS_MS = 15 * 60_000;

function inZone(wallClock: number, timezone: string): number {
  const reading = Temporal.PlainDateTime.from(isoTime({ ms: wallClock, zoned: false }));
  return reading.toZonedDateTime(timezone).epochMilliseconds;
}

export function checkTimezone(timezone: string): void {
  try {
    inZone(0, timezone);
  } catch {
    const advice = 'Use a name such as Europe/Berlin, or an offset such as -05:00.';
    throw new InputError(say('bad-timezone')`${quote(timezone)} is not a time zone. ${advice}`);
  }
}

/** The given year, else the latest that puts the time no more than a day after `latest`. */
function withYear(ms: number, year: number | undefined, latest: number): number {
  const inYear = (full: number): number => new Date(ms).setUTCFullYear(full);
  if (year !== undefined) return inYear(year);
  const limit = latest + DAY_MS;
  const lastYear = new Date(limit).getUTCFullYear();
  return inYear(lastYear) <= limit ? inYear(lastYear) : inYear(lastYear - 1);
}

/** `resolveStamp` for many times. It remembers the zone's offsets, which are slow to look up. */
export function stampResolver(calendar: Calendar, latest = calendar.now): (stamp: Stamp) => Stamp {
  const { timezone, year } = calendar;
  const offsets = new Map<number, number>();
  return (stamp) => {
    if (stamp.dateless) return stamp;
    const ms = stamp.yearless ? withYear(stamp.ms, year, latest) : stamp.ms;
    if (stamp.zoned || !timezone) return stamp.yearless ? { ms, zoned: stamp.zoned } : stamp;

    const quarter = ms - (ms % OFFSET_HOLDS_MS);
    const offset = remembered(offsets, quarter, () => inZone(quarter, timezone) - quarter);
    return { ms: ms + offset, zoned: true };
  };
}

/** Fills in a missing year and time zone. */
export function resolveStamp(stamp: Stamp, calendar: Calendar, latest?: number): Stamp {
  return stampResolver(calendar, latest)(stamp);
}
