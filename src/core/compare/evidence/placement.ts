import { hasMilliseconds, WIDEST_OFFSET_MS, type Stamp } from '../../base/time';
import type { EventLog } from '../../connections/event-logs';
import { SLACK } from '../../connections/measures';
import type { SnapshotTime } from '../../investigation/snapshot-time';
import { lastAtMost } from '../../table/table';

/** Where a moment lies in relation to the time between two dumps. */
export type Placement = 'inside' | 'outside' | 'unknown';

export interface Window {
  before?: SnapshotTime;
  after?: SnapshotTime;
}

const SLACK_MS = SLACK * 1000;

/** A time in whole seconds was rounded down, by up to this much. */
const rounding = (stamp: Stamp): number => (hasMilliseconds(stamp.ms) ? 0 : 999);

export const isDated = (time: SnapshotTime | undefined): time is SnapshotTime =>
  time !== undefined && !time.dateless;

/** The earliest that the first dump can have been taken. */
function opening(before: SnapshotTime): number {
  return before.from === 'interval' ? before.ms - SLACK_MS : before.ms;
}

/** The latest that the second can have been. A time that was worked out is rounded twice. */
export function closing(after: SnapshotTime): number {
  const workedOut = after.from === 'entries' || after.from === 'interval';
  return after.ms + (workedOut ? SLACK_MS : rounding(after));
}

/** When only one of two times has a zone, a miss could be no more than the offset between them. */
const leeway = (bound: Stamp, zoned: boolean): number =>
  bound.zoned === zoned ? 0 : WIDEST_OFFSET_MS;

export function placementOf(time: Stamp | undefined, { before, after }: Window): Placement {
  if (!time) return 'unknown';
  let inside = isDated(before) && isDated(after);
  if (isDated(before)) {
    const early = opening(before) - time.ms - rounding(time);
    if (early > leeway(before, time.zoned)) return 'outside';
    inside &&= early <= 0;
  }
  if (isDated(after)) {
    const late = time.ms - closing(after);
    if (late > leeway(after, time.zoned)) return 'outside';
    inside &&= late <= 0;
  }
  return inside ? 'inside' : 'unknown';
}

/** Seconds by which a moment lies before the first dump (negative) or after the second. */
export function distanceOf({ ms }: Stamp, { before, after }: Window): number {
  if (isDated(before) && ms < before.ms) return (ms - before.ms) / 1000;
  return isDated(after) && ms > after.ms ? (ms - after.ms) / 1000 : 0;
}

/** A time in whole seconds can lie this far before the moment that it stands for. */
const ROUNDING_MS = 1000;

/** Of things in order of time, the stretch outside which none can lie between the dumps. */
export function stretchWithin(
  length: number,
  timeAt: (index: number) => Stamp | undefined,
  { before, after }: Window,
): { start: number; end: number } {
  const first = length > 0 ? timeAt(0) : undefined;
  if (!first) return { start: 0, end: length };
  const countUpTo = (ms: number): number => lastAtMost(length, (at) => timeAt(at)?.ms ?? 0, ms) + 1;
  const { zoned } = first;
  return {
    start: isDated(before) ? countUpTo(opening(before) - leeway(before, zoned) - ROUNDING_MS) : 0,
    end: isDated(after) ? countUpTo(closing(after) + leeway(after, zoned)) : length,
  };
}

/** The stretch of rows outside which none can lie between the dumps. */
export function rowsWithin(
  { table, span, timeAt }: EventLog,
  window: Window,
): { start: number; end: number } {
  if (!span) return { start: 0, end: table.size };
  // Of a recording's many files, nearly all lie wholly to one side.
  const isEarlier = placementOf(span.last, { before: window.before }) === 'outside';
  const isLater = placementOf(span.first, { after: window.after }) === 'outside';
  return isEarlier || isLater ? { start: 0, end: 0 } : stretchWithin(table.size, timeAt, window);
}
