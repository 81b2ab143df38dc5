import type { Stamp } from '../base/time';
import { resolveStamp, type Calendar } from '../base/time-zone';
import type { Flush } from '../logs/flush';
import type { Log } from '../logs/log-reader';
import { extraIn, Flag, hasEvents, stampAt, type Table } from '../table/table';

/** The entries that one log names: its `conntrack -E` events, and what `conntrack -D` printed. */
export interface EventLog {
  file: string;
  /** Its place among the node's logs. */
  index: number;
  table: Table;
  /** It holds events. Otherwise only the rows of its deletions mean anything. */
  isStream: boolean;
  /** It was not limited to new and ended connections, as with `-e DESTROY`. */
  hasUpdates: boolean;
  /** By row, the index of the flush that deleted it. */
  flushOfRow: ReadonlyMap<number, number>;
  timeAt: (row: number) => Stamp | undefined;
  /** Its first and last time, if every row has one and none is earlier than the one before. */
  span?: { first: Stamp; last: Stamp };
}

function isInOrder({ extras, size }: Table): boolean {
  let latest = -Infinity;
  for (let row = 0; row < size; row++) {
    const ms = extraIn(extras.time, row);
    if (ms === undefined || ms < latest) return false;
    latest = ms;
  }
  return true;
}

export function eventLogsOf(
  logs: readonly Log[],
  flushes: readonly Flush[],
  calendar: Calendar,
): EventLog[] {
  const deletedRows = logs.map(() => new Map<number, number>());
  for (const [number, { deleted }] of flushes.entries()) {
    for (const { log, rows } of deleted?.parts ?? []) {
      for (const row of rows) deletedRows[log].set(row, number);
    }
  }
  return logs.flatMap(({ file, rows: { table } }, index) => {
    const flushOfRow = deletedRows[index];
    const isStream = hasEvents(table);
    if (!isStream && flushOfRow.size === 0) return [];
    function timeAt(row: number): Stamp | undefined {
      const printed = stampAt(table, 'time', row);
      if (printed) return resolveStamp(printed, calendar);
      const flush = flushOfRow.get(row);
      return flush === undefined ? undefined : flushes[flush].time;
    }
    const first = timeAt(0);
    const last = timeAt(table.size - 1);
    const span = first && last && isInOrder(table) ? { first, last } : undefined;
    const hasUpdates = table.flags.some((flags) => flags & Flag.UPDATE);
    return { file, index, table, isStream, hasUpdates, flushOfRow, timeAt, span };
  });
}
