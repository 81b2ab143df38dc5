// A recorder captures by the clock, so now and then in the middle of a flush. Such a capture is
// neither before nor after it, and would split the flush's connections between two steps.
import type { EventLog } from '../connections/event-logs';
import { matchesIn } from '../connections/matches';
import type { DumpSnapshot } from '../investigation/investigation';
import type { Flush } from '../logs/flush';
import { FEWEST_IN_BURST } from '../recording/bursts';
import { lastAtMost } from '../table/table';
import type { Catalog } from './links/catalog';

/** A capture's time is that of its start. Listing a large table takes up to this long. */
const LISTING_MS = 10_000;

interface Deleted {
  log: EventLog;
  row: number;
  ms: number;
}

/** The first, the middle and the last entry of each part of a deletion. */
function sampleOf({ deleted }: Flush, logs: ReadonlyMap<number, EventLog>): Deleted[] {
  return (deleted?.parts ?? []).flatMap(({ log: index, rows }) => {
    const log = logs.get(index);
    return [rows[0], rows[rows.length >> 1], rows[rows.length - 1]].flatMap((row) => {
      const ms = log?.timeAt(row)?.ms;
      return log && ms !== undefined ? { log, row, ms } : [];
    });
  });
}

const timeOf = ({ time }: DumpSnapshot): number => time?.ms ?? NaN;

function isTorn(
  snapshot: DumpSnapshot,
  earlier: DumpSnapshot,
  sample: readonly Deleted[],
): boolean {
  const began = timeOf(snapshot);
  const stillToGo = sample.filter(({ ms }) => ms > began && ms <= began + LISTING_MS);
  if (stillToGo.length > 0 && sample[0].ms < began) return true;
  const holds = ({ dump }: DumpSnapshot, { log, row }: Deleted): boolean =>
    matchesIn(dump.table, { table: log.table, row }).some(({ sameNat }) => sameNat);
  return stillToGo.some((entry) => holds(earlier, entry) && !holds(snapshot, entry));
}

/** Only a capture's time is exact enough, and only a capture gives a boot id. */
const isCapture = ({ dump }: DumpSnapshot): boolean => dump.bootId !== undefined;

/** The first and the last always stay. */
export function withoutTornDumps(snapshots: DumpSnapshot[], catalog: Catalog): DumpSnapshot[] {
  if (snapshots.length < 3 || !snapshots.every(isCapture)) return snapshots;
  const logs = new Map(catalog.eventLogs.map((log) => [log.index, log]));
  const lastBy = (ms: number): number =>
    lastAtMost(snapshots.length - 1, (at) => timeOf(snapshots[at]), ms);
  const torn = new Set<number>();
  for (const flush of catalog.flushes) {
    const sample = (flush.deleted?.count ?? 0) >= FEWEST_IN_BURST ? sampleOf(flush, logs) : [];
    if (sample.length === 0) continue;
    const last = lastBy(sample[sample.length - 1].ms);
    for (let at = Math.max(1, lastBy(sample[0].ms)); at <= last; at++) {
      if (isTorn(snapshots[at], snapshots[at - 1], sample)) torn.add(at);
    }
  }
  return snapshots.filter((_, at) => !torn.has(at));
}
