import { hasMilliseconds, type Stamp } from '../base/time';
import { SLACK } from '../connections/measures';
import type { Comparison } from './comparison';
import { isDated } from './evidence/placement';
import type { TimeSpan } from './verdicts/dating';
import type { JudgedFlush } from './verdicts/judged-flushes';

const later = ({ ms, zoned }: Stamp, by: number): Stamp => ({ ms: ms + by, zoned });

function lastDeletion({ links, logs }: Comparison, { deleted }: JudgedFlush): Stamp | undefined {
  const last = deleted?.parts.at(-1);
  if (!last) return undefined;
  const log = links.catalog.eventLogs.find(({ table }) => table === logs[last.log].rows.table);
  return log?.timeAt(last.rows[last.rows.length - 1]);
}

/** The narrowest times that a linked flush is known to lie between. */
export function spanOf(comparison: Comparison, flush: JudgedFlush): Partial<TimeSpan> {
  const { time, onset, age } = flush;
  if (time) {
    const end = hasMilliseconds(time.ms) ? time : later(time, 1000);
    return { from: time, to: lastDeletion(comparison, flush) ?? end };
  }
  if (onset) return onset;
  const { before, after } = comparison.evidence.timing;
  // The oldest TIME_WAIT entry was made after the flush.
  const sinceFlush = age === undefined ? 0 : Math.max(0, age - SLACK);
  return {
    from: isDated(before) ? before : undefined,
    to: isDated(after) ? later(after, -sinceFlush * 1000) : undefined,
  };
}
