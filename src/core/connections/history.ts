// One connection's history on one node: its events, and its place in each dump, in order of time.
import type { Stamp } from '../base/time';
import type { DumpSnapshot } from '../investigation/investigation';
import { isClosing } from '../table/protocols';
import { Flag } from '../table/table';
import type { EventLog } from './event-logs';
import { matchesIn, type RowMatch, type TableRow } from './matches';

export interface EventMoment {
  log: EventLog;
  match: RowMatch;
  time?: Stamp;
}

export interface DumpMoment {
  snapshot: DumpSnapshot;
  /** None where the dump lacks the connection. */
  matches: RowMatch[];
  time?: Stamp;
}

export type Moment = EventMoment | DumpMoment;

function eventsOf(logs: readonly EventLog[], entry: TableRow): EventMoment[] {
  const events = logs.flatMap((log) =>
    matchesIn(log.table, entry)
      .filter(({ row }) => log.isStream || log.flushOfRow.has(row))
      .map((match) => ({ log, match, time: log.timeAt(match.row) })),
  );
  const isDated = events.every(({ time }) => time);
  return isDated ? events.sort((a, b) => (a.time?.ms ?? 0) - (b.time?.ms ?? 0)) : events;
}

/** What an event and a dump both show of an entry. Events leave out a state that did not change. */
function lookOf({ table, row, swapped, sameNat }: RowMatch): string {
  const isUnreplied = (table.flags[row] & Flag.UNREPLIED) !== 0;
  return [swapped, sameNat, isUnreplied, isClosing(table.state[row])].join();
}

const isRemoval = ({ log, match: { table, row } }: EventMoment): boolean =>
  log.flushOfRow.has(row) || (table.flags[row] & Flag.DESTROY) !== 0;

/** Whether a dump shows what the table held just after the first `count` events. */
function agrees({ matches }: DumpMoment, events: readonly EventMoment[], count: number): boolean {
  if (count === 0) {
    const { table, row } = events[0].match;
    return matches.length > 0 !== ((table.flags[row] & Flag.NEW) !== 0);
  }
  const last = events[count - 1];
  if (isRemoval(last)) return matches.length === 0;
  return matches.some((match) => lookOf(match) === lookOf(last.match));
}

/** How many events come before a dump, where times tell. */
function placeByTime({ time }: DumpMoment, events: readonly EventMoment[]): number | undefined {
  if (!time || !events.every((event) => event.time)) return undefined;
  return events.findLastIndex((event) => (event.time?.ms ?? 0) <= time.ms) + 1;
}

/**
 * A dump with no time goes where the events leave the entry as it shows it. That is the first run
 * of such places, after all of that run's updates; for the last dump of several, the last place.
 */
function placeByLook(
  dump: DumpMoment,
  events: readonly EventMoment[],
  { from, to, isLast }: { from: number; to: number; isLast: boolean },
): number {
  let place: number | undefined;
  for (let count = from; count <= to; count++) {
    if (agrees(dump, events, count)) place = count;
    else if (place !== undefined && !isLast) break;
  }
  return place ?? (isLast ? to : from);
}

function merged(dumps: readonly DumpMoment[], events: readonly EventMoment[]): Moment[] {
  if (events.length === 0) return [...dumps];
  const places = dumps.map((dump) => placeByTime(dump, events));
  let from = 0;
  const moments = dumps.flatMap((dump, index) => {
    const known = places[index];
    const to = known ?? places.slice(index).find((place) => place !== undefined) ?? events.length;
    const isLast = index > 0 && index === dumps.length - 1;
    const place = Math.max(from, known ?? placeByLook(dump, events, { from, to, isLast }));
    const earlier = events.slice(from, place);
    from = place;
    return [...earlier, dump];
  });
  return [...moments, ...events.slice(from)];
}

/** Earliest first. `snapshots` are those of the entry's node, in order. */
export function momentsOf(
  entry: TableRow,
  snapshots: readonly DumpSnapshot[],
  logs: readonly EventLog[],
): Moment[] {
  const dumps = snapshots.map((snapshot) => ({
    snapshot,
    matches: matchesIn(snapshot.dump.table, entry),
    time: snapshot.time?.dateless ? undefined : snapshot.time,
  }));
  return merged(dumps, eventsOf(logs, entry));
}
