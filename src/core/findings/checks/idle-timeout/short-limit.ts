import type { Location } from '../../../base/problem';
import type { DumpSnapshot } from '../../../investigation/investigation';
import { Flag, isEstablishedTcp } from '../../../table/table';

/** An ESTABLISHED timeout that a connection with ordinary keepalives can outlive. */
export interface ShortLimit {
  seconds: number;
  /** The sysctl. Without it, the limit was read off the table. */
  location?: Location;
}

/** Linux sends its first keepalive after two idle hours. */
const FIRST_KEEPALIVE = 7200;
/** The longest timeout of fewer connections says little of the limit. */
const FEWEST_TO_READ_OFF = 10;
/** In seconds. Stalled connections hold timeouts from this far below the unacknowledged cap. */
const LONGEST_RETRANSMISSION_GAP = 120;

export function shortLimitOf({ dump, context }: DumpSnapshot): ShortLimit | undefined {
  const set = context.counters?.timeout('tcp', 'established');
  if (set)
    return set.value <= FIRST_KEEPALIVE
      ? { seconds: set.value, location: set.location }
      : undefined;

  const { table, tracker } = dump;
  let count = 0;
  let longest = -1;
  for (let row = 0; row < table.size; row++) {
    if (!(table.flags[row] & Flag.ASSURED) || !isEstablishedTcp(table, row)) continue;
    count++;
    longest = Math.max(longest, table.timeout[row]);
  }
  const cap = tracker.unacknowledgedTimeout;
  const mayBeStalled = longest <= cap && longest > cap - LONGEST_RETRANSMISSION_GAP;
  const isShort = longest >= 0 && longest < FIRST_KEEPALIVE && !mayBeStalled;
  return isShort && count >= FEWEST_TO_READ_OFF ? { seconds: longest + 1 } : undefined;
}

export function udpLimitOf({ context }: DumpSnapshot): ShortLimit | undefined {
  const set = context.counters?.timeout('udp', 'stream');
  return set && { seconds: set.value, location: set.location };
}
