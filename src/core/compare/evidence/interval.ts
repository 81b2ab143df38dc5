import type { Limits } from '../../connections/limits';
import { FEW, LONGER_THAN_KEEPALIVES, SLACK } from '../../connections/measures';
import { TIME_WAIT } from '../../table/protocols';
import { extraIn, isEstablishedTcp, type Table } from '../../table/table';
import { Match } from '../pairing/matches';
import type { Pairing } from '../pairing/pairing';

/** The time between two dumps as their entries show it. Negative when they are reversed. */
export interface MeasuredInterval {
  seconds: number;
  by: 'idle entries' | 'entry ages';
}

/** A paste of a few entries cannot have three that agree. */
const SMALL_SAMPLE = { size: 4, fewestAgreeing: 2 };
/** A packet can only lessen a reading, so at most this share may exceed the true one. */
const MOST_ABOVE = 1 / 10;

/** The entries that gave one reading, and the range of the values that they started from. */
interface Bin {
  count: number;
  least: number;
  most: number;
}

/** Counts how often each whole number of seconds is read off a pair of entries. */
class Histogram {
  private readonly bins = new Map<number, Bin>();
  private total = 0;

  add(seconds: number, start: number): void {
    if (seconds <= SLACK) return;
    this.total++;
    const bin = this.bins.get(seconds);
    if (!bin) {
      this.bins.set(seconds, { count: 1, least: start, most: start });
      return;
    }
    bin.count++;
    bin.least = Math.min(bin.least, start);
    bin.most = Math.max(bin.most, start);
  }

  /** The reading that several entries agree on, give or take a second. */
  agreed(): number | undefined {
    let best = { seconds: 0, support: 0, own: 0 };
    for (const [seconds, { count: own }] of this.bins) {
      const support = this.countAt(seconds - 1) + own + this.countAt(seconds + 1);
      const isBetter = support > best.support || (support === best.support && own > best.own);
      if (isBetter) best = { seconds, support, own };
    }
    let above = 0;
    for (const [seconds, { count }] of this.bins) {
      if (seconds > best.seconds + SLACK) above += count;
    }
    const needed = this.total > SMALL_SAMPLE.size ? FEW : SMALL_SAMPLE.fewestAgreeing;
    const isAgreed = best.support >= needed && above <= best.support * MOST_ABOVE;
    return isAgreed ? best.seconds : undefined;
  }

  /** One batch of entries that woke, or were made again, together agrees too. This rules it out. */
  agreedByVariedEntries(): number | undefined {
    const seconds = this.agreed();
    if (seconds === undefined) return undefined;
    const near = [seconds - 1, seconds, seconds + 1].flatMap((each) => this.bins.get(each) ?? []);
    const least = Math.min(...near.map((bin) => bin.least));
    const most = Math.max(...near.map((bin) => bin.most));
    return most - least > SLACK ? seconds : undefined;
  }

  private countAt(seconds: number): number {
    return this.bins.get(seconds)?.count ?? 0;
  }
}

/** No packet has touched its timeout for a while, so its fall measures time. */
export function isClock(
  earlier: Table,
  from: number,
  later: Table,
  to: number,
  limits: Limits,
): boolean {
  const state = later.state[to];
  if (state !== earlier.state[from]) return false;
  if (earlier.timeout[from] < 0 || later.timeout[to] < 0) return false;
  return state === TIME_WAIT || limits.idleTime(later, to) > LONGER_THAN_KEEPALIVES;
}

export function measureInterval(pairing: Pairing, limits: Limits): MeasuredInterval | undefined {
  const { before, after, successor, beforeMatch } = pairing;
  const fell = new Histogram();
  const rose = new Histogram();
  const aged = new Histogram();
  const oldAges = before.extras.age;
  const newAges = after.extras.age;
  for (let old = 0; old < before.size; old++) {
    if (beforeMatch[old] !== Match.SAME_TUPLES) continue;
    const row = successor[old];
    const timeout = before.timeout[old];
    const fall = timeout - after.timeout[row];
    if (fall > 0 && isClock(before, old, after, row, limits)) fell.add(fall, timeout);
    else if (fall < 0 && isClock(after, row, before, old, limits)) rose.add(-fall, timeout);
    const oldAge = extraIn(oldAges, old);
    const newAge = extraIn(newAges, row);
    if (oldAge !== undefined && newAge !== undefined) aged.add(newAge - oldAge, oldAge);
  }

  const forwards = fell.agreed();
  if (forwards !== undefined) return { seconds: forwards, by: 'idle entries' };
  const byAges = aged.agreedByVariedEntries();
  if (byAges !== undefined) return { seconds: byAges, by: 'entry ages' };
  const backwards = rose.agreedByVariedEntries();
  return backwards === undefined ? undefined : { seconds: -backwards, by: 'idle entries' };
}

/** Some entry that is idle in both dumps has more time left in the second, and none has less. */
export function idleOnlyGained(pairing: Pairing, limits: Limits): boolean {
  const { before, after, successor, beforeMatch } = pairing;
  let gained = false;
  for (let old = 0; old < before.size; old++) {
    if (beforeMatch[old] !== Match.SAME_TUPLES) continue;
    const row = successor[old];
    const fall = before.timeout[old] - after.timeout[row];
    if (fall === 0 || !isClock(before, old, after, row, limits)) continue;
    if (fall > 0) return false;
    // A TIME_WAIT entry also gains time when its port is used again.
    gained ||= isEstablishedTcp(before, old) && isClock(after, row, before, old, limits);
  }
  return gained;
}
