import { NEARLY_ALL } from '../../connections/measures';
import type { Table } from '../../table/table';
import { Sign } from './signs';

/** A flush has one flow in five picked up mid-stream, and strays are a few in a thousand. */
export const REAL_SHARE = 1 / 10;
/** Port reuse changes the NAT of a few flows in a hundred. A third is beyond it. */
const BEYOND_REUSE = 1 / 3;
/** Enough pickups, and enough idle entries that failed to live through, to need no share. */
export const SEVERAL_PICKUPS = 3;
const SEVERAL_IDLE = 5;
/** A reset or a reused port ends a few TIME_WAIT entries in a thousand early. */
export const SEVERAL_TIME_WAITS = 5;

/** The signs of some set of before rows, added up. */
export class SignTally {
  total = 0;
  paired = 0;
  lived = 0;
  /** Of those, the ones that rest on no guess at the timeout limit. */
  surelyLived = 0;
  unlisted = 0;
  /** TIME_WAIT entries with more time left than the interval, and those of them that vanished. */
  waiting = 0;
  leftEarly = 0;
  live = 0;
  idle = 0;
  translatedTcp = 0;
  translatedTcpGone = 0;
  livePaired = 0;
  /** Paired live flows with no sign of a new entry or NAT. */
  kept = 0;
  /** Live flows that could show a flush: paired TCP, and others that do show it. */
  witnesses = 0;
  /** Flows that lost their entry under a running connection, though it had time left. */
  midstream = 0;
  /** Live flows with time left that changed their NAT or, for TCP, their entry. */
  disturbed = 0;

  add(signs: number): void {
    if (signs & Sign.REPEAT) return;
    this.total++;
    if (signs & Sign.PAIRED) this.paired++;
    if (signs & Sign.LIVED) this.lived++;
    if (signs & Sign.SURELY_LIVED) this.surelyLived++;
    if (signs & Sign.UNLISTED) this.unlisted++;
    if (signs & Sign.WAITING) {
      this.waiting++;
      if (!(signs & Sign.PAIRED)) this.leftEarly++;
    }
    if (signs & Sign.LIVE) this.addLive(signs);
  }

  /** What is left when some of its rows are taken out. */
  without(parts: Iterable<SignTally>): SignTally {
    const rest = Object.assign(new SignTally(), this);
    for (const part of parts) {
      for (const name of COUNTS) rest[name] -= part[name];
    }
    return rest;
  }

  /** Entries that only seem to have lived through do not outweigh as many pickups. */
  get rulesOutFlush(): boolean {
    return this.surelyLived > 0 || this.lived > this.midstream;
  }

  /** Nearly all TIME_WAIT entries vanished with time left. A flush that resets all shows so. */
  get lostTimeWaits(): boolean {
    return this.leftEarly >= Math.max(SEVERAL_TIME_WAITS, this.waiting * NEARLY_ALL);
  }

  /** `othersLived`: entries elsewhere are seen to live through, so idle ones here would be too. */
  showsFlush(othersLived: boolean): boolean {
    if (this.rulesOutFlush) return false;
    if (this.lostTimeWaits) return true;
    if (this.midstream === 0) return false;
    if (this.midstream >= this.witnesses * REAL_SHARE) return true;
    return othersLived && this.midstream >= SEVERAL_PICKUPS && this.idle >= SEVERAL_IDLE;
  }

  /** Do the dumps bear out a logged flush that cannot be placed by time? */
  fitsFlush(othersLived: boolean): boolean {
    if (this.showsFlush(othersLived)) return true;
    if (this.rulesOutFlush) return false;
    const beyondReuse = this.disturbed > 0 && this.disturbed >= this.livePaired * BEYOND_REUSE;
    return beyondReuse || this.paired === 0;
  }

  private addLive(signs: number): void {
    this.live++;
    if (signs & Sign.IDLE) this.idle++;
    if (signs & Sign.TCP && signs & Sign.TRANSLATED) {
      this.translatedTcp++;
      if (!(signs & Sign.PAIRED)) this.translatedTcpGone++;
    }
    const lostEntry = (signs & (Sign.MIDSTREAM | Sign.EXPIRABLE)) === Sign.MIDSTREAM;
    if (lostEntry) this.midstream++;
    if (lostEntry || (signs & Sign.PAIRED && signs & Sign.TCP)) this.witnesses++;
    if (!(signs & Sign.PAIRED)) return;
    this.livePaired++;
    if (!(signs & (Sign.NAT_CHANGED | Sign.RENEWED))) this.kept++;
    if (signs & Sign.EXPIRABLE) return;
    if (signs & Sign.NAT_CHANGED || (signs & Sign.TCP && signs & Sign.RENEWED)) this.disturbed++;
  }
}

type Count = {
  [Name in keyof SignTally]: SignTally[Name] extends number ? Name : never;
}[keyof SignTally];
const COUNTS = Object.keys(new SignTally()) as Count[];

/** The tally under a key, which is made when it is first asked for. */
export function tallyAt<Key>(tallies: Map<Key, SignTally>, key: Key): SignTally {
  const known = tallies.get(key);
  if (known) return known;
  const tally = new SignTally();
  tallies.set(key, tally);
  return tally;
}

export function tallyZones({ zone, size }: Table, signs: Uint16Array): Map<number, SignTally> {
  const tallies = new Map<number, SignTally>();
  let tally = new SignTally();
  for (let row = 0; row < size; row++) {
    // Most rows are in the zone of the row before, which spares them the lookup.
    if (row === 0 || zone[row] !== zone[row - 1]) tally = tallyAt(tallies, zone[row]);
    tally.add(signs[row]);
  }
  return tallies;
}
