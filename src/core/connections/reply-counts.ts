// But for TCP, a timeout is renewed by requests alone. Only packet counters show whether replies come.
import type { DumpSnapshot } from '../investigation/investigation';
import { rowsWhere } from '../table/groups';
import { TCP } from '../table/protocols';
import { extra, hasExtra, isAssured, type Table } from '../table/table';
import { earlierRows } from './earlier-rows';
import { FEW } from './measures';
import { SnapshotSubject } from './subject';

/**
 * - `stopped`: requests went on, and replies did not.
 * - `fewer`: a flow that had a reply for each request has had far fewer. They may have stopped since.
 * - `some`: replies came between two dumps, to a flow that may never have needed more.
 * - `all`: they keep pace with the requests.
 */
export type Replies = 'stopped' | 'fewer' | 'some' | 'all';

/** Replies seldom stop just as a dump is taken, so this share of those that were due may have come. */
const MOST_STILL_ANSWERED = 1 / 4;
/** Replies keep pace if this share of those that were due has come. */
const IN_PACE = 0.9;
/** A flow of questions and answers loses no more than this share. Others vary theirs. */
const MOST_LOST = 0.05;
/** With fewer packets, equal counters are chance. */
const FEWEST_EXCHANGES = 10;

interface Packets {
  requests: number;
  replies: number;
}

const packetsOf = (table: Table, row: number): Packets => ({
  requests: extra(table, 'original.packets', row) ?? 0,
  replies: extra(table, 'reply.packets', row) ?? 0,
});

const rise = (from: Packets, to: Packets): Packets => ({
  requests: to.requests - from.requests,
  replies: to.replies - from.replies,
});

const isOneForOne = ({ requests, replies }: Packets): boolean =>
  replies > 1 && Math.abs(requests - replies) <= Math.max(1, requests * MOST_LOST);

/** `usual`: the packets that show how often this flow is answered. */
function repliesIn({ requests, replies }: Packets, usual: Packets): Replies | undefined {
  if (replies < 0) return 'some';
  const due = (requests * usual.replies) / usual.requests;
  // A few replies may all be of its opening, and rare ones may just not have come yet.
  const hasStopped = isOneForOne(usual)
    ? replies <= due * MOST_STILL_ANSWERED && due - replies >= FEW
    : replies === 0 && Math.min(due, usual.replies) >= FEWEST_EXCHANGES;
  if (hasStopped && requests >= FEW) return 'stopped';
  if (replies === 0) return undefined;
  if (replies >= due * IN_PACE || due - replies < FEW) return 'all';
  return isOneForOne(usual) ? 'fewer' : 'some';
}

/** Every request since the entry was made has had its reply, but for one that may be in flight. */
const areEven = ({ requests, replies }: Packets): boolean =>
  replies >= FEWEST_EXCHANGES && Math.abs(requests - replies) <= 1;

const isStream = (table: Table, row: number): boolean =>
  table.protocol[row] !== TCP && isAssured(table, row);

/** By row, the counters that its entry had in an earlier dump. Undefined if that has none at all. */
function packetsThen(
  subject: SnapshotSubject,
  then: DumpSnapshot | undefined,
): ((row: number) => Packets | undefined) | undefined {
  if (!then || !hasExtra(then.dump.table, 'reply.packets')) return undefined;
  const oldRows = earlierRows(subject, isStream, then);
  return (row) => {
    const old = oldRows.get(row);
    return old === undefined ? undefined : packetsOf(then.dump.table, old);
  };
}

/** By row, what the counters show of the replies of a flow that is not TCP. */
export function replyCounts(subject: SnapshotSubject): ReadonlyMap<number, Replies> {
  const { table } = subject;
  const counts = new Map<number, Replies>();
  if (!hasExtra(table, 'reply.packets')) return counts;
  const before = packetsThen(subject, subject.earlier.at(-1));
  const beforeThat = before && packetsThen(subject, subject.earlier.at(-2));

  const repliesAt = (row: number): Replies | undefined => {
    const now = packetsOf(table, row);
    const old = before?.(row);
    if (!old) return areEven(now) ? 'all' : before && 'some';
    const older = beforeThat?.(row);
    const [lately, formerly] = [rise(old, now), older && rise(older, old)];
    // While replies go on, the interval before shows their pace better than the flow's whole life.
    const goOn = formerly && formerly.requests > 0 && formerly.replies > 0 && lately.replies > 0;
    return repliesIn(lately, goOn ? formerly : old);
  };
  for (const row of rowsWhere(table.size, (each) => isStream(table, each))) {
    const replies = repliesAt(row);
    if (replies) counts.set(row, replies);
  }
  return counts;
}
