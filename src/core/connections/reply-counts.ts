import { rowsWhere } from '../table/groups';
import { UDP } from '../table/protocols';
import { bothTuplesKey, NONE, RowIndex } from '../table/row-index';
import { extra, Flag, hasExtra, recode, type Table } from '../table/table';
import { Texts } from '../table/values';
import type { SnapshotSubject } from './subject';

/** What the packet counters of two dumps show of the later one's UDP flows. */
export interface ReplyCounts {
  /** Requests went on, and replies did not. */
  stopped: ReadonlySet<number>;
  /** Replies came between the dumps. */
  answered: ReadonlySet<number>;
}

const FEWEST_REQUESTS = 3;
/** At the flow's earlier rate of replies, this many should have come. */
const FEWEST_MISSED_REPLIES = 3;
/** Replies seldom stop just as a dump is taken, so this share of those that were due may have come. */
const MOST_STILL_ANSWERED = 1 / 4;
/** A flow of questions and answers has about a reply for each request. Others vary their share. */
const ONE_FOR_ONE = 0.9;

interface Packets {
  requests: number;
  replies: number;
}

function haveStopped(old: Packets, now: Packets): boolean {
  const requests = now.requests - old.requests;
  const replies = now.replies - old.replies;
  const rate = old.replies / old.requests;
  const due = requests * rate;
  const isOneForOne = rate >= ONE_FOR_ONE && rate <= 1 / ONE_FOR_ONE;
  const mostReplies = isOneForOne ? due * MOST_STILL_ANSWERED : 0;
  const areMissing =
    replies >= 0 && replies <= mostReplies && due - replies >= FEWEST_MISSED_REPLIES;
  return requests >= FEWEST_REQUESTS && areMissing;
}

function packetsOf(table: Table, row: number): Packets {
  return {
    requests: extra(table, 'original.packets', row) ?? 0,
    replies: extra(table, 'reply.packets', row) ?? 0,
  };
}

/** UDP flows that went on after their first answer. */
const streamsIn = ({ size, protocol, flags }: Table): number[] =>
  rowsWhere(size, (row) => protocol[row] === UDP && (flags[row] & Flag.ASSURED) !== 0);

/** A UDP timeout is renewed by requests alone, so only counters can show that replies stopped. */
export function replyCounts({ table: latest, earlier }: SnapshotSubject): ReplyCounts {
  const stopped = new Set<number>();
  const answered = new Set<number>();
  const previous = earlier.at(-1)?.dump.table;
  const haveCounters =
    previous && [previous, latest].every((table) => hasExtra(table, 'reply.packets'));
  if (!haveCounters) return { stopped, answered };

  const oldRows = streamsIn(previous);
  if (oldRows.length === 0) return { stopped, answered };

  const texts = new Texts();
  const before = recode(previous, texts);
  const after = recode(latest, texts);
  const index = new RowIndex(bothTuplesKey(before), oldRows.length);
  for (const row of oldRows) index.add(row);

  const key = bothTuplesKey(after);
  for (const row of streamsIn(after)) {
    const oldRow = index.find(key, row);
    const old = oldRow === NONE ? undefined : packetsOf(before, oldRow);
    const now = packetsOf(after, row);
    if (old && haveStopped(old, now)) stopped.add(row);
    else if (now.replies !== old?.replies) answered.add(row);
  }
  return { stopped, answered };
}
