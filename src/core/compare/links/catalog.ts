import { addTo } from '../../base/lists';
import { hasMilliseconds } from '../../base/time';
import type { Calendar } from '../../base/time-zone';
import { eventLogsOf, type EventLog } from '../../connections/event-logs';
import type { Flush } from '../../logs/flush';
import type { Log } from '../../logs/log-reader';
import { scopeKey, type Scope } from '../../table/scope';
import { lastAtMost } from '../../table/table';
import { closing, isDated, stretchWithin, type Window } from '../evidence/placement';
import { ScopeIndex } from './scope-index';

/** The logged flushes of one scope. They stand or fall together, except by their times. */
export interface LoggedScope {
  scope: Scope;
  /** Indexes into the catalog's flushes. */
  members: number[];
  /** The members of this node, in series that differ in nothing but time. Oldest first. */
  series: Map<string, number[]>;
}

/** What one node's logs say, arranged once so that each pair of dumps reads only its own part. */
export interface Catalog {
  /** Oldest first. */
  flushes: readonly Flush[];
  isRightHost: (flush: Flush) => boolean;
  scopes: ScopeIndex<LoggedScope>;
  eventLogs: readonly EventLog[];
}

function seriesKey({ strength, time }: Flush): string {
  return time ? `${strength} ${time.zoned} ${hasMilliseconds(time.ms)}` : strength;
}

export function catalogOf(
  logs: readonly Log[],
  flushes: readonly Flush[],
  isRightHost: Catalog['isRightHost'],
  calendar: Calendar,
): Catalog {
  const scopes = new ScopeIndex<LoggedScope>();
  const byKey = new Map<string, LoggedScope>();
  for (const [number, flush] of flushes.entries()) {
    if (flush.deleted) continue;
    const key = scopeKey(flush.scope);
    let logged = byKey.get(key);
    if (!logged) {
      logged = { scope: flush.scope, members: [], series: new Map() };
      byKey.set(key, logged);
      scopes.add(flush.scope, logged);
    }
    logged.members.push(number);
    if (isRightHost(flush)) addTo(logged.series, seriesKey(flush), number);
  }
  return { flushes, isRightHost, scopes, eventLogs: eventLogsOf(logs, flushes, calendar) };
}

/** Of each series, the flushes nearest to the second dump. If they are not linked, none is. */
export function nearestFlushes(
  { flushes }: Catalog,
  { series }: LoggedScope,
  { after }: Window,
): Flush[] {
  const limit = isDated(after) ? closing(after) : Infinity;
  return [...series.values()].flatMap((members) => {
    const last = lastAtMost(members.length, (at) => flushes[members[at]].time?.ms ?? 0, limit);
    return members.slice(Math.max(0, last), last + 2).map((number) => flushes[number]);
  });
}

/** The members of this node that may lie between the dumps. */
export function membersNear(
  { flushes }: Catalog,
  { series }: LoggedScope,
  window: Window,
): number[] {
  return [...series.values()].flatMap((members) => {
    const { start, end } = stretchWithin(members.length, (at) => flushes[members[at]].time, window);
    return members.slice(start, end);
  });
}
