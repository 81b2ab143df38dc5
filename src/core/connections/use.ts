import type { Severity } from '../findings/finding';
import type { DumpSnapshot } from '../investigation/investigation';
import { groupRows, rowsByGroup } from '../table/groups';
import { GRE, isIcmp, SCTP, TCP, UDP } from '../table/protocols';
import { Flag, isEstablishedTcp, isLive, isPickup } from '../table/table';
import { clockOf } from './clock';
import { backendAt, placeLabel } from './ends';
import type { SnapshotSubject } from './subject';
import { SLACK } from './waiting';

/** A flow with a packet this recent is in use. A longer pause may be its end. */
const IN_USE_SECONDS = 5;
/** A client that gets no answer waits up to this long before it asks again. */
const RETRY_SECONDS = 10;
/** A flow that ends between two dumps seldom does so in this last part of the time. */
const LAST_PART = 1 / 3;
/** Keepalives that hold a NAT open come at least this often. */
const KEEPALIVE_SECONDS = 30;
/** The kernel's limits, for tables too small to show them. */
const DEFAULT_LIMITS = {
  udpStream: 120,
  icmp: 30,
  gre: 30,
  greStream: 180,
  sctp: 210,
  generic: 600,
};

/** What becomes of some entries that share a suspect translation. */
export interface Use {
  /** Handshakes and data that get no answer. */
  stuck: number[];
  /** Flows that are not TCP and go on sending. Their entries never expire, and cannot show a fault. */
  sending: number[];
  /** Open connections that send nothing now. */
  quiet: number[];
  /** Exchanges that are over, and flows that have long been silent. They only age out. */
  ended: number[];
  /** Some connection was answered since the trouble began, so the translation works. */
  isAlive: boolean;
}

/** Seconds since the last packet of an entry that is not TCP. */
function idleSeconds(snapshot: DumpSnapshot, row: number): number {
  const { table } = snapshot.dump;
  const { counters } = snapshot.context;
  const protocol = table.protocol[row];
  const timeout = table.timeout[row];
  const isStream = (table.flags[row] & Flag.ASSURED) !== 0;
  const since = (limit: number): number => (timeout < 0 ? 0 : Math.max(0, limit - timeout - 1));
  const limitOf = (fallback: number, name: string, state?: string): number =>
    counters?.timeout(name, state)?.value ?? fallback;
  if (protocol === UDP) {
    const clock = clockOf(snapshot);
    const idle = clock.udpIdle(row);
    // A stream gets its long timeout only after two seconds. A DNS exchange never lasts that long.
    const mayBeYoung = timeout <= clock.limits.udp && !clock.isDns(row);
    if (!isStream) return idle;
    return Math.max(
      idle,
      since(mayBeYoung ? clock.limits.udp : limitOf(DEFAULT_LIMITS.udpStream, 'udp', 'stream')),
    );
  }
  if (isIcmp(protocol)) return since(limitOf(DEFAULT_LIMITS.icmp, 'icmp'));
  if (protocol === SCTP) return since(limitOf(DEFAULT_LIMITS.sctp, 'sctp', 'established'));
  if (protocol !== GRE) return since(limitOf(DEFAULT_LIMITS.generic, 'generic'));
  return since(
    isStream
      ? limitOf(DEFAULT_LIMITS.greStream, 'gre', 'stream')
      : limitOf(DEFAULT_LIMITS.gre, 'gre'),
  );
}

/** One request and its answer. UDP that goes on after the answer becomes ASSURED. */
function isFinishedExchange({ dump: { table } }: DumpSnapshot, row: number): boolean {
  const flags = table.flags[row];
  return (
    table.protocol[row] === UDP &&
    (flags & Flag.KNOWN) !== 0 &&
    !(flags & (Flag.UNREPLIED | Flag.ASSURED))
  );
}

/** `wrongFor`: the seconds for which the translation is known to have been wrong. */
export function useOf(snapshot: DumpSnapshot, rows: readonly number[], wrongFor = 0): Use {
  const { table } = snapshot.dump;
  const clock = clockOf(snapshot);
  const waiting: number[] = [];
  const paused: number[] = [];
  const use: Use = { stuck: [], sending: [], quiet: [], ended: [], isAlive: false };
  let longestWait = 0;
  let latestAnswer = Infinity;
  for (const row of rows) {
    const isTcp = table.protocol[row] === TCP;
    const isFinished = isFinishedExchange(snapshot, row);
    if (isTcp || isFinished)
      latestAnswer = Math.min(latestAnswer, clock.answeredAgo(row) ?? Infinity);
    if (!isLive(table, row) || table.flags[row] & Flag.DESTROY) continue;
    if (!isTcp) {
      const idle = isFinished ? Infinity : idleSeconds(snapshot, row);
      if (idle <= IN_USE_SECONDS || idle < wrongFor - IN_USE_SECONDS) use.sending.push(row);
      else if (idle <= KEEPALIVE_SECONDS && !(clock.isDns(row) && clock.isUnreplied(row)))
        paused.push(row);
      else use.ended.push(row);
      continue;
    }
    const seconds = isPickup(table, row) ? 1 : clock.waitOf(row)?.seconds;
    (seconds === undefined ? use.quiet : waiting).push(row);
    longestWait = Math.max(longestWait, seconds ?? 0);
  }
  use.isAlive = latestAnswer < Math.max(longestWait, 1);
  // One packet in flight is no sign. Nor is one stalled connection among many that are idle.
  const hasWaited = longestWait > 0 || (waiting.length > 1 && use.quiet.length === 0);
  const isStray = waiting.length === 1 && use.quiet.length > 1;
  const areStuck = hasWaited && !isStray && !use.isAlive;
  return {
    ...use,
    stuck: areStuck ? waiting : [],
    quiet: [...use.quiet, ...paused, ...(areStuck ? [] : waiting)],
  };
}

/** By server, the longest pause of a flow that is not TCP, in the dump before. */
function formerPauses({ earlier }: SnapshotSubject): Map<string, number> {
  const pauses = new Map<string, number>();
  const before = earlier.at(-1);
  if (!before) return pauses;
  const { table } = before.dump;
  const { size, protocol, reply } = table;
  const isFlow = (row: number): boolean =>
    protocol[row] !== TCP && !isFinishedExchange(before, row);
  const servers = groupRows(size, [protocol, reply.src, reply.sport], isFlow);
  for (const rows of rowsByGroup(servers).values()) {
    const longest = rows.reduce((most, row) => Math.max(most, idleSeconds(before, row)), 0);
    pauses.set(placeLabel(backendAt(table, rows[0])), longest);
  }
  return pauses;
}

function secondsSinceEarlier({ snapshot: { time }, earlier }: SnapshotSubject): number | undefined {
  const before = earlier.at(-1)?.time;
  return time && before && (time.ms - before.ms) / 1000;
}

/** It stopped about when the dump before was taken, and no flow to its server paused so long then. */
function hasFallenSilent(subject: SnapshotSubject, row: number, interval: number): boolean {
  const idle = idleSeconds(subject.snapshot, row);
  if (idle <= SLACK || idle < interval - SLACK) return false;
  const former = subject.shared(formerPauses).get(placeLabel(backendAt(subject.table, row)));
  return former !== undefined && idle > former + SLACK;
}

/** It sent until nearly the end of a long interval, so its pause is a wait for an answer. */
function isRetrying({ snapshot, table }: SnapshotSubject, row: number, interval: number): boolean {
  if (table.protocol[row] === TCP) return false;
  const idle = idleSeconds(snapshot, row);
  return idle <= RETRY_SECONDS && idle < interval * LAST_PART;
}

/** `useOf`, with the dump before to tell flows that have stopped from those that go on. */
export function presentUse(subject: SnapshotSubject, rows: readonly number[], wrongFor = 0): Use {
  const use = useOf(subject.snapshot, rows, wrongFor);
  const interval = secondsSinceEarlier(subject);
  if (interval === undefined) return use;
  const retrying = new Set(use.quiet.filter((row) => isRetrying(subject, row, interval)));
  const sending = [...use.sending, ...retrying];
  const quiet = use.quiet.filter((row) => !retrying.has(row));
  if (sending.every((row) => hasFallenSilent(subject, row, interval)))
    return { ...use, sending: [], quiet: [...quiet, ...sending] };
  return { ...use, sending, quiet };
}

/**
 * The entries that a translation which is known to be wrong breaks: those that show it, and with
 * them the quiet ones, which fail on their next packet. None if nothing shows it.
 */
export function brokenIn({ stuck, sending, quiet, isAlive }: Use): number[] {
  if (isAlive || stuck.length + sending.length === 0) return [];
  return [...stuck, ...sending, ...quiet];
}

/** Deleting the entry of an open TCP connection resets it, so a mere note offers no such fix. */
export function isSafeToDelete(
  { dump: { table } }: DumpSnapshot,
  rows: readonly number[],
  severity: Severity,
): boolean {
  return (
    severity === 'warning' ||
    !rows.some((row) => isEstablishedTcp(table, row) && !isPickup(table, row))
  );
}
