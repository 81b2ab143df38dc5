import type { DumpSnapshot } from '../investigation/investigation';
import { TCP, UDP } from '../table/protocols';
import { Flag, isEstablishedTcp, type Table } from '../table/table';

/** In seconds, what a packet sets an entry's timeout to. */
export interface Limits {
  synSent: number;
  synReceived: number;
  timeWait: number;
  /** The cap on an ESTABLISHED timeout while data is unacknowledged or retransmitted. */
  unacknowledged: number;
  /** Ascending. An entry is taken to have the lowest that its timeout allows. */
  established: number[];
  /** The sysctls give the ESTABLISHED limit, or some entry shows that it is above the cap. */
  knowsEstablished: boolean;
  udp: number;
  udpStream: number;
}

const KERNEL_DEFAULTS = { synSent: 120, synReceived: 60, timeWait: 120, udp: 30, udpStream: 120 };

/** The longest timeouts in a table. A printed timeout is rounded down, so the limit is one more. */
function longestIn(table: Table): { established: number; udp: number; udpStream: number } {
  const { size, protocol, timeout, flags } = table;
  const longest = { established: 0, udp: 0, udpStream: 0 };
  for (let row = 0; row < size; row++) {
    const limit = timeout[row] + 1;
    if (protocol[row] === TCP) {
      if (limit > longest.established && isEstablishedTcp(table, row)) longest.established = limit;
    } else if (protocol[row] === UDP) {
      if (flags[row] & Flag.UNREPLIED) longest.udp = Math.max(longest.udp, limit);
      else longest.udpStream = Math.max(longest.udpStream, limit);
    }
  }
  return longest;
}

/**
 * From the sysctls. Without them a guess errs low, which makes entries seem fresher than they are.
 */
export function limitsOf({ dump, context }: DumpSnapshot): Limits {
  const set = (protocol: string, state?: string): number | undefined =>
    context.counters?.timeout(protocol, state)?.value;
  const longest = longestIn(dump.table);
  const unacknowledged = set('tcp', 'unacknowledged') ?? dump.tracker.unacknowledgedTimeout;
  const established = set('tcp', 'established');
  const usual = dump.tracker.establishedLimits.filter((limit) => limit < longest.established);
  return {
    synSent: set('tcp', 'syn_sent') ?? KERNEL_DEFAULTS.synSent,
    synReceived: set('tcp', 'syn_recv') ?? KERNEL_DEFAULTS.synReceived,
    timeWait: set('tcp', 'time_wait') ?? KERNEL_DEFAULTS.timeWait,
    unacknowledged,
    established: established
      ? [established, Math.max(established, longest.established)]
      : [...usual, longest.established],
    knowsEstablished: established !== undefined || longest.established > unacknowledged + 1,
    udp: set('udp') ?? Math.max(KERNEL_DEFAULTS.udp, longest.udp),
    udpStream: set('udp', 'stream') ?? Math.max(KERNEL_DEFAULTS.udpStream, longest.udpStream),
  };
}
