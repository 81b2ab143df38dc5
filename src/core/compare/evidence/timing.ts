import { secondsBetween } from '../../base/time';
import { Limits } from '../../connections/limits';
import type { DumpSnapshot } from '../../investigation/investigation';
import type { SnapshotTime } from '../../investigation/snapshot-time';
import type { Pairing } from '../pairing/pairing';
import { idleOnlyGained, measureInterval, type MeasuredInterval } from './interval';

export interface Timing {
  before?: SnapshotTime;
  after?: SnapshotTime;
  /** Seconds from the first dump to the second; negative when they are in the wrong order. */
  interval?: number;
  intervalFrom?: 'times' | MeasuredInterval['by'];
  /** The interval as the entries themselves show it, whatever the times say. */
  measured?: MeasuredInterval;
  /** With no interval: too few idle entries to measure one, and all of them gained time. */
  mayBeReversed?: boolean;
  limits: Limits;
}

function shifted(time: SnapshotTime | undefined, seconds: number): SnapshotTime | undefined {
  return time && { ...time, ms: time.ms + seconds * 1000, from: 'interval' };
}

export function timingOf(pairing: Pairing, first: DumpSnapshot, second: DumpSnapshot): Timing {
  const before = first.time;
  const after = second.time;
  const limits = new Limits([first, second]);
  const measured = measureInterval(pairing, limits);
  const stated = secondsBetween(before, after);
  if (stated !== undefined) {
    return { before, after, interval: stated, intervalFrom: 'times', measured, limits };
  }
  if (!measured) return { before, after, limits, mayBeReversed: idleOnlyGained(pairing, limits) };
  return {
    before: before ?? shifted(after, -measured.seconds),
    after: after ?? shifted(before, measured.seconds),
    interval: measured.seconds,
    intervalFrom: measured.by,
    measured,
    limits,
  };
}
