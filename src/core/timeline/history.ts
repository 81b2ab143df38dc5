import { flushesOf } from '../compare/comparison';
import { Sign } from '../compare/evidence/signs';
import { spanOf } from '../compare/flush-span';
import { isHint } from '../compare/links/status';
import { hasCause } from '../compare/outcome';
import { flowsOfAfterRow, isNewFlow } from '../compare/pairing/flow-ids';
import type { Dump } from '../dump/dumps';
import type { Series } from '../compare/series';
import { momentsOf, type DumpMoment, type EventMoment, type Moment } from '../connections/history';
import type { RowMatch } from '../connections/matches';
import type { DumpSnapshot } from '../investigation/investigation';
import { stateName } from '../table/entry';
import { isPickup, stampAt } from '../table/table';
import {
  eventItems,
  flushItem,
  goneItem,
  madeItems,
  sightingItem,
  type HistoryItem,
} from './history-items';

export interface History {
  /** Earliest first. */
  items: HistoryItem[];
  /** How many more there are. A port that is reused all day has thousands. */
  unlisted: number;
}

const MOST_ITEMS = 50;

const lookOf = ({ table, row, swapped, sameNat }: RowMatch): string =>
  [
    stateName(table, table.state[row]),
    isPickup(table, row),
    swapped,
    sameNat,
    table.reply.sport[row],
    table.reply.dport[row],
  ].join();

/** The flush that a step links to an entry which did not come through it as it was. */
function flushesOn(series: Series, index: number, row: number): HistoryItem[] {
  const [before, after] = series.snapshots.slice(index, index + 2);
  const step = series.between(before, after);
  const signs = step.evidence.signs[row];
  const cameThrough = (signs & (Sign.PAIRED | Sign.NAT_CHANGED | Sign.RENEWED)) === Sign.PAIRED;
  const own = step.links.events.flows.get(row);
  if (!hasCause(step) || cameThrough || !(signs & Sign.LIVE) || own?.ended || own?.deletion)
    return [];
  const flush = step.linked.byIndex.get(flushesOf(step, row)[0]);
  if (!flush || isHint(flush)) return [];
  return [flushItem(flush, spanOf(step, flush).from, after.dump)];
}

/** What each dump shows. Of a run of sightings that are alike, the first and the last are told. */
function inDumps(series: Series, dumps: readonly DumpMoment[]): HistoryItem[][] {
  const looks = dumps.map(({ matches }) => matches.map(lookOf).join(' '));
  return dumps.map(({ snapshot: { dump }, matches, time }, index) => {
    const previous = index > 0 ? dumps[index - 1].matches.filter(({ sameNat }) => sameNat) : [];
    const flushes = previous.flatMap(({ row }) => flushesOn(series, index - 1, row));
    if (matches.length === 0)
      return [...flushes, ...(looks[index - 1] ? [goneItem(dump, time)] : [])];
    const isInRun = looks[index] === looks[index - 1] && looks[index] === looks[index + 1];
    return [
      ...flushes,
      ...(isInRun ? [] : matches.map((match) => sightingItem(match, dump, time))),
    ];
  });
}

function inEvent({ catalog }: Series, { log, match, time }: EventMoment): HistoryItem[] {
  const number = log.flushOfRow.get(match.row);
  const deletion = number === undefined ? undefined : catalog.flushes[number];
  return eventItems(match, log.file, time, deletion);
}

/** A flush is told with the dump after it, and belongs before the pickups that it caused. */
function withFlushesInPlace(items: readonly HistoryItem[]): HistoryItem[] {
  const placed: HistoryItem[] = [];
  for (const item of items) {
    const ms = item.kind === 'deleted' ? item.time?.ms : undefined;
    const isEarlier = ({ time, kind }: HistoryItem): boolean =>
      ms === undefined || !time || time.ms <= ms || kind === 'seen';
    placed.splice(placed.findLastIndex(isEarlier) + 1, 0, item);
  }
  return placed;
}

function itemsOf(series: Series, moments: readonly Moment[]): HistoryItem[] {
  const ofDumps = inDumps(
    series,
    moments.filter((moment) => 'snapshot' in moment),
  );
  let dumpsTold = 0;
  return withFlushesInPlace(
    moments.flatMap((moment) => ('log' in moment ? inEvent(series, moment) : ofDumps[dumpsTold++])),
  );
}

/** A pickup has lost its connection's tuples. The entry that it replaced has them. */
function firstEntry(
  series: Series,
  snapshot: DumpSnapshot,
  row: number,
): { dump: Dump; row: number } {
  const { dump } = snapshot;
  const earlier = series.snapshots[series.snapshots.indexOf(snapshot) - 1] as
    DumpSnapshot | undefined;
  if (!earlier || !isPickup(dump.table, row)) return { dump, row };
  const { pairing } = series.between(earlier, snapshot);
  const old = flowsOfAfterRow(pairing, row).find((id) => !isNewFlow(pairing, id));
  return old === undefined ? { dump, row } : firstEntry(series, earlier, old);
}

/** Every sighting and event of one entry's connection, on its node. */
export function historyOf(series: Series, snapshot: DumpSnapshot, chosen: number): History {
  const { dump, row } = firstEntry(series, snapshot, chosen);
  const { file, table } = dump;
  const entry = { table, row };
  const items = itemsOf(series, momentsOf(entry, series.snapshots, series.catalog.eventLogs));
  const start = stampAt(table, 'start', row);
  const opening = items.at(0)?.kind;
  const isMadeInEvents =
    opening === 'made' || (opening === 'picked-up' && items[0].location.file !== file);
  const all = [...(start && !isMadeInEvents ? madeItems(entry, file, start) : []), ...items];

  const own = all.findIndex(({ time }) => time && snapshot.time && time.ms >= snapshot.time.ms);
  const first = Math.max(0, Math.min(own - MOST_ITEMS / 2, all.length - MOST_ITEMS));
  const listed = all.slice(first, first + MOST_ITEMS);
  return { items: listed, unlisted: all.length - listed.length };
}
