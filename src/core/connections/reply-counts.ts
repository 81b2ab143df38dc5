// A UDP timeout is renewed by requests alone, so only packet counters show whether replies come.
import { rowsWhere } from '../table/groups';
import { UDP } from '../table/protocols';
import { extra, hasExtra, isAssured, type Table } from '../table/table';
import { earlierRows } from './earlier-rows';
import { FEW } from './measures';
import { SnapshotSubject } from './subject';

/**
 * - `stopped`: requests went on, and replies did not.
 * - `some`: replies came between two dumps, but may have stopped since.
 * - `all`: they keep pace with the requests.
 */
export type Replies = 'stopped' | 'some' | 'all';

/** Replies seldom stop just as a dump is taken, so this share of those that were due may have come. */
const MOST_STILL_ANSWERED = 1 / 4;
/** A flow of questions and answers has about a reply for each request. Others vary their share. */
const ONE_FOR_ONE = 0.9;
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

function repliesSince(old: Packets, now: Packets): Replies | undefined {
  const requests = now.requests - old.requests;
  const replies = now.replies - old.replies;
  if (replies < 0) return 'some';
  const rate = old.replies / old.requests;
  const due = requests * rate;
  const isOneForOne = rate >= ONE_FOR_ONE && rate <= 1 / ONE_FOR_ONE;
  const mostReplies = isOneForOne ? due * MOST_STILL_ANSWERED : 0;
  if (requests >= FEW && replies <= mostReplies && due - replies >= FEW) return 'stopped';
  if (replies === 0) return undefined;
  return replies >= due * ONE_FOR_ONE || due - replies < FEW ? 'all' : 'some';
}

/** Every request since the entry was made has had its reply, but for one that may be in flight. */
const areEven = ({ requests, replies }: Packets): boolean =>
  replies >= FEWEST_EXCHANGES && Math.abs(requests - replies) <= 1;

const isStream = (table: Table, row: number): boolean =>
  table.protocol[row] === UDP && isAssured(table, row);

/** By row, what the counters show of a UDP flow's replies. */
export function replyCounts(subject: SnapshotSubject): ReadonlyMap<number, Replies> {
  const { table } = subject;
  const counts = new Map<number, Replies>();
  if (!hasExtra(table, 'reply.packets')) return counts;
  const previous = subject.earlier.at(-1)?.dump.table;
  const before = previous && hasExtra(previous, 'reply.packets') ? previous : undefined;
  const oldRows = before && earlierRows(subject, isStream);

  const repliesAt = (row: number): Replies | undefined => {
    const now = packetsOf(table, row);
    const old = oldRows?.get(row);
    if (before && old !== undefined) return repliesSince(packetsOf(before, old), now);
    if (areEven(now)) return 'all';
    return before && 'some';
  };
  for (const row of rowsWhere(table.size, (each) => isStream(table, each))) {
    const replies = repliesAt(row);
    if (replies) counts.set(row, replies);
  }
  return counts;
}
