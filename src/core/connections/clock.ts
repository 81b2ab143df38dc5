import type { DumpSnapshot } from '../investigation/investigation';
import {
  ESTABLISHED,
  STATES,
  SYN_SENT,
  TCP,
  TIME_WAIT,
  UDP,
  UNKNOWN_PROTOCOL,
} from '../table/protocols';
import { Flag, type Table } from '../table/table';
import { ABSENT } from '../table/values';
import { unansweredEvents } from './last-events';
import { limitsOf, type Limits } from './limits';

/** What an entry is waiting for. */
export type Awaited =
  /** The answer to its SYN. */
  | 'handshake'
  /** The client's ACK, after the server answered the SYN. */
  | 'completion'
  /** The answer to a DNS query. Other UDP may be meant to go one way. */
  | 'query'
  /** The acknowledgement of data. */
  | 'acknowledgement'
  /** Replies, which its packet counters show to have stopped. */
  | 'replies';

export interface Wait {
  awaits: Awaited;
  /** Whole seconds, at least. Zero while the answer may be on its way. */
  seconds: number;
}

const SYN_RECV = STATES.indexOf('SYN_RECV');
const DNS_PORT = 53;
/** Linux retransmits at least this often, and each time renews the timeout. */
export const LONGEST_RETRANSMISSION_GAP = 120;
const LONGEST_SHORT_LIMIT = 1200;
/** An entry whose timeout is not shown was hardly caught in its first second. */
const UNKNOWN_WAIT = 1;

/**
 * Reads a table's timeouts as times: each packet sets a timeout to its limit, and then it falls.
 */
export class Clock {
  readonly limits: Limits;
  private readonly table: Table;
  /** Set for a stream of events, whose timeouts have had no time to fall. */
  private readonly unansweredEvents?: ReadonlySet<number>;

  constructor(snapshot: DumpSnapshot) {
    this.table = snapshot.dump.table;
    this.limits = limitsOf(snapshot);
    if (snapshot.dump.notSnapshot === 'events')
      this.unansweredEvents = unansweredEvents(this.table);
  }

  waitOf(row: number): Wait | undefined {
    const { limits, table } = this;
    if (this.unansweredEvents) return this.waitOfEvent(row);
    if (this.protocolOf(row) === UDP) {
      const isOpenQuery = this.isDns(row) && this.isUnreplied(row);
      return isOpenQuery ? this.wait('query', limits.udp, row) : undefined;
    }
    if (this.protocolOf(row) !== TCP) return undefined;
    if (table.state[row] === SYN_SENT) return this.wait('handshake', limits.synSent, row);
    if (table.state[row] === SYN_RECV) return this.wait('completion', limits.synReceived, row);
    return this.isCapped(row)
      ? this.wait('acknowledgement', limits.unacknowledged, row)
      : undefined;
  }

  /**
   * Seconds since the entry showed that both ends are alive. Undefined if it does not show that.
   */
  answeredAgo(row: number): number | undefined {
    const { limits, table } = this;
    if (this.isUnreplied(row)) return undefined;
    // Requests alone keep other UDP entries fresh.
    if (this.protocolOf(row) === UDP) return this.isDns(row) ? this.udpIdle(row) : undefined;
    if (this.protocolOf(row) !== TCP) return undefined;
    if (table.state[row] === TIME_WAIT) return this.elapsed(limits.timeWait, row);
    if (table.state[row] !== ESTABLISHED || this.isCapped(row)) return undefined;
    for (const limit of limits.established) {
      if (limit >= table.timeout[row]) return this.elapsed(limit, row);
    }
    return 0;
  }

  /** Seconds since a UDP entry's last packet, in either direction. */
  udpIdle(row: number): number {
    const { udp, udpStream } = this.limits;
    const isStream = this.table.timeout[row] > udp || this.table.flags[row] & Flag.ASSURED;
    return this.elapsed(isStream ? udpStream : udp, row);
  }

  /** Under a short limit, a pool that has been idle for some minutes looks like a stalled one. */
  get hasLongLimit(): boolean {
    const { knowsEstablished, established } = this.limits;
    return knowsEstablished && established[0] > LONGEST_SHORT_LIMIT;
  }

  isUnreplied(row: number): boolean {
    return (this.table.flags[row] & Flag.UNREPLIED) !== 0 || this.table.state[row] === SYN_SENT;
  }

  isDns(row: number): boolean {
    return this.table.original.dport[row] === DNS_PORT || this.table.reply.sport[row] === DNS_PORT;
  }

  /** It holds the short timeout of unacknowledged data, as far as the limits let that be told. */
  private isCapped(row: number): boolean {
    const { unacknowledged, established, knowsEstablished } = this.limits;
    const timeout = this.table.timeout[row];
    if (this.table.state[row] !== ESTABLISHED || timeout < 0 || timeout > unacknowledged)
      return false;
    if (this.isUnreplied(row)) return false;
    if (knowsEstablished) return established[0] > unacknowledged;
    return established[0] > unacknowledged - LONGEST_RETRANSMISSION_GAP;
  }

  /** Of an entry that was trimmed of its protocol word, only TCP's has a state. */
  private protocolOf(row: number): number {
    const { protocol, state } = this.table;
    if (protocol[row] !== UNKNOWN_PROTOCOL) return protocol[row];
    return state[row] === ABSENT ? UDP : TCP;
  }

  private waitOfEvent(row: number): Wait | undefined {
    const { protocol, state } = this.table;
    if (!this.unansweredEvents?.has(row)) return undefined;
    if (protocol[row] === TCP && state[row] !== ESTABLISHED)
      return { awaits: 'handshake', seconds: UNKNOWN_WAIT };
    return this.isDns(row) ? { awaits: 'query', seconds: UNKNOWN_WAIT } : undefined;
  }

  private wait(awaits: Awaited, limit: number, row: number): Wait {
    const isShown = this.table.timeout[row] >= 0;
    return { awaits, seconds: isShown ? this.elapsed(limit, row) : UNKNOWN_WAIT };
  }

  /** A printed timeout is rounded down. One that is not printed counts as fresh. */
  private elapsed(limit: number, row: number): number {
    const timeout = this.table.timeout[row];
    return timeout < 0 ? 0 : Math.max(0, limit - timeout - 1);
  }
}

const clocks = new WeakMap<DumpSnapshot, Clock>();

export function clockOf(snapshot: DumpSnapshot): Clock {
  const clock = clocks.get(snapshot) ?? new Clock(snapshot);
  clocks.set(snapshot, clock);
  return clock;
}
