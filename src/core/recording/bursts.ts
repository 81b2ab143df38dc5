// Tells, from events as they arrive and from the size of each capture, that something happened.
// It matches text and builds no table, because a busy node sends 20,000 events a second.
import type { PinCause } from './journal';

/** How long before and after a burst the files are kept. */
export const PINNED_MS = 120_000;
export const WINDOW_SECONDS = 5;
export const FEWEST_IN_BURST = 10;

const WINDOW_MS = WINDOW_SECONDS * 1000;
/** A minute of windows gives the usual rate. */
const USUAL_WINDOWS = 12;
/** A node with asymmetric routes picks connections up all day. A burst is well above that. */
export const TIMES_USUAL = 4;
/** In a small table, half of the entries are a burst. One entry never is. */
const FEWEST_IN_SMALL_TABLE = 2;

/** The kernel's own deletions have no tag, but an open entry with time left did not expire. */
const DELETION = String.raw`\[DESTROY\] (?:tcp +6 [1-9]\d* ESTABLISHED|udp +17 [1-9]\d* .*\[ASSURED\]|.*\[USERSPACE\])`;
/** Synchronised state is inserted as established too, but by a program. */
const PICKUP = String.raw`\[NEW\] tcp +6 \d+ ESTABLISHED (?!.*\[USERSPACE\])`;

/** The kernel drops an unanswered entry at once when its first answer is a reset. */
const REFUSAL = String.raw`\[DESTROY\] tcp +6 (?:\d+ )?CLOSE .*\[UNREPLIED\]`;

const SIGNS = { deletions: new RegExp(DELETION, 'g'), pickups: new RegExp(PICKUP, 'g') };
const TELLING = new RegExp(`${DELETION}|${PICKUP}|${REFUSAL}`);
/** The same for `grep -E`, which cannot look ahead, and so also keeps synchronised entries. */
export const TELLING_PATTERN = TELLING.source
  .replace(/\(\?!.*?\)/, '')
  .replaceAll('(?:', '(')
  .replaceAll(String.raw`\d`, '[0-9]');

/** The deletions, the pickups and their resets, which are worth keeping longer than other events. */
export function tellingEvents(events: string): string {
  const lines = events.split('\n').filter((line) => TELLING.test(line));
  return lines.map((line) => `${line}\n`).join('');
}

export interface TableCounts {
  entries: number;
  established: number;
}

/** Counts one sign, window by window. */
class Rate {
  private readonly counts = new Map<number, number>();

  /** True when these are the ones that make it a burst. */
  add(count: number, time: number, fewest: number): boolean {
    const window = Math.floor(time / WINDOW_MS);
    const countIn = (back: number): number => this.counts.get(window - back) ?? 0;
    // A burst can straddle two windows, so the present is the last two.
    const present = countIn(0) + countIn(1);
    const past = Array.from({ length: USUAL_WINDOWS }, (_, index) => countIn(index + 2));
    const usual = 2 * past.sort((a, b) => a - b)[USUAL_WINDOWS / 2];
    const threshold = Math.max(fewest, TIMES_USUAL * usual);

    this.counts.set(window, countIn(0) + count);
    for (const old of this.counts.keys()) {
      if (old < window - USUAL_WINDOWS - 1) this.counts.delete(old);
    }
    return present < threshold && present + count >= threshold;
  }
}

export class BurstDetector {
  private readonly rates = { deletions: new Rate(), pickups: new Rate() };
  private table?: TableCounts & { time: number };
  private lastBurst = -Infinity;
  /** When a deletion was last heard of. */
  lastDeletion = -Infinity;

  /** `events` are whole lines that arrived at `time`. */
  inEvents(events: string, time: number): PinCause | undefined {
    const [hasDeletions, hasPickups] = (['deletions', 'pickups'] as const).map((sign) => {
      const count = events.match(SIGNS[sign])?.length ?? 0;
      if (sign === 'deletions' && count > 0) this.lastDeletion = time;
      return count > 0 && this.rates[sign].add(count, time, this.fewest());
    });
    const sinceLast = time - this.lastBurst;
    if (hasDeletions && sinceLast > WINDOW_MS) return this.found('deletions', time);
    // The pickups that follow a flush are part of it.
    if (hasPickups && sinceLast > PINNED_MS) return this.found('pickups', time);
    return undefined;
  }

  /** Idle connections that send no events show a flush in no other way. */
  inTable({ entries, established }: TableCounts, time: number): PinCause | undefined {
    const before = this.table;
    this.table = { entries, established, time };
    if (!before || this.lastBurst >= before.time - WINDOW_MS) return undefined;
    const lost = before.established - established;
    return lost >= FEWEST_IN_BURST && lost > established ? this.found('shrink', time) : undefined;
  }

  /** After a reboot, the table is another one. */
  forgetTable(): void {
    this.table = undefined;
  }

  private fewest(): number {
    const half = Math.ceil((this.table?.entries ?? Infinity) / 2);
    return Math.min(FEWEST_IN_BURST, Math.max(FEWEST_IN_SMALL_TABLE, half));
  }

  private found(cause: PinCause, time: number): PinCause {
    this.lastBurst = time;
    return cause;
  }
}
