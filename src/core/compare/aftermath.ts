import type { EventLog } from '../connections/event-logs';
import { fatesOf, type Fate, type Stretch } from '../connections/fate';
import type { DumpSnapshot } from '../investigation/investigation';
import { recode, sliceRows } from '../table/table';
import type { DumpEvidence } from './evidence/evidence';
import { closing, isDated, placementOf, rowsWithin } from './evidence/placement';
import { Sign } from './evidence/signs';
import type { Pairing } from './pairing/pairing';
import type { Series } from './series';
import { VerdictCode } from './verdicts/verdicts';

const NO_FATES: ReadonlyMap<number, Fate> = new Map();

/** Only events whose times can be held against the dumps' say what came after them. */
function datedLogs({ catalog }: Series, { timing: { before } }: DumpEvidence): EventLog[] {
  if (!isDated(before)) return [];
  const startOf = (log: EventLog): number => log.timeAt(0)?.ms ?? 0;
  return catalog.eventLogs
    .filter((log) => log.isStream && log.timeAt(0)?.zoned === before.zoned)
    .sort((a, b) => startOf(a) - startOf(b));
}

function* eventsSince(
  logs: readonly EventLog[],
  { texts }: Pairing,
  { timing: { before } }: DumpEvidence,
): Generator<Stretch> {
  for (const log of logs) {
    const { end, ...within } = rowsWithin(log, { before });
    let { start } = within;
    while (start < end && placementOf(log.timeAt(start), { before }) === 'outside') start++;
    if (start >= end) continue;
    const table = recode(sliceRows(log.table, start, end), texts);
    yield { file: log.file, table, timeAt: (row) => log.timeAt(start + row) };
  }
}

function* dumpsOf(snapshots: readonly DumpSnapshot[], { texts }: Pairing): Generator<Stretch> {
  for (const { dump, time } of snapshots) {
    const table = recode(dump.table, texts);
    yield { file: dump.file, table, timeAt: () => (isDated(time) ? time : undefined) };
  }
}

/** The dumps after one, up to a reboot. */
function dumpsAfter({ snapshots }: Series, after: DumpSnapshot): DumpSnapshot[] {
  const later = snapshots.slice(snapshots.indexOf(after) + 1);
  const reboot = later.findIndex(({ dump }) => dump.bootId !== after.dump.bootId);
  return reboot < 0 ? later : later.slice(0, reboot);
}

/** By before row, what the rest of the series shows of the flows that a flush left unsettled. */
export function fatesAfter(
  series: Series,
  after: DumpSnapshot,
  { pairing, evidence }: { pairing: Pairing; evidence: DumpEvidence },
  verdicts: Uint8Array,
): ReadonlyMap<number, Fate> {
  const logs = datedLogs(series, evidence);
  const later = dumpsAfter(series, after);
  if (logs.length === 0 && later.length === 0) return NO_FATES;
  const isUnsettled = (row: number): boolean =>
    verdicts[row] === VerdictCode.AT_RISK ||
    verdicts[row] === VerdictCode.BROKEN ||
    (verdicts[row] === VerdictCode.RECREATED && (evidence.signs[row] & Sign.MIDSTREAM) !== 0);
  const rows = pairing.oldRows.filter(isUnsettled);
  if (rows.length === 0) return NO_FATES;
  const end = evidence.timing.after;
  return fatesOf(pairing.before, rows, {
    events: eventsSince(logs, pairing, evidence),
    dumps: dumpsOf(later, pairing),
    goneBy: isDated(end) ? closing(end) : Infinity,
  });
}
