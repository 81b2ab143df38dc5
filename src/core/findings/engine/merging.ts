import { addTo, remembered } from '../../base/lists';
import { joined } from '../../base/sentence';
import type { Stamp } from '../../base/time';
import { counted } from '../../base/words';
import type { Paths } from '../../connections/hops/paths';
import { sightingsOf, sizeOf, type Entries, type Sighting } from '../../connections/sighting';
import type { Subject } from '../../connections/subject';
import type { DumpSnapshot } from '../../investigation/investigation';
import { hasSeveralZones, zoneAt } from '../../table/table';
import type { Value } from '../../table/values';
import type { Check, Finding, Observation, Tally } from '../finding';

/** All that one check saw of one cause, in every zone and on every node. */
export interface FindingDraft extends Observation {
  check: Check;
  connectionCount: number;
  /** What it was joined from, the gravest and largest first. */
  observations: readonly Observation[];
}

const isWarning = ({ severity }: Observation): boolean => severity === 'warning';

/** Each snapshot once, with each of its rows once and in order. */
export function joinEntries(all: readonly Entries[]): Entries[] {
  const lists = new Map<DumpSnapshot, (readonly number[])[]>();
  for (const { snapshot, rows } of all) if (rows.length > 0) addTo(lists, snapshot, rows);
  return [...lists].map(([snapshot, own]) => {
    const sorted = Int32Array.from(own.length === 1 ? own[0] : own.flat()).sort();
    return { snapshot, rows: Array.from(sorted).filter((row, at) => row !== sorted[at - 1]) };
  });
}

function isInOneZone({ snapshot, rows }: Entries): boolean {
  const { zone } = snapshot.dump.table;
  return rows.every((row) => zone[row] === zone[rows[0]]);
}

function countConnections(entries: readonly Entries[], subject: Subject): number {
  if (entries.length === 1 && isInOneZone(entries[0])) return sizeOf(entries);
  const byMoment = new Map<Paths, Entries[]>();
  for (const own of entries) addTo(byMoment, subject.pathsAt(own.snapshot), own);
  let count = 0;
  for (const [paths, own] of byMoment) {
    const connections = new Set<number>();
    for (const sighting of sightingsOf(own)) connections.add(paths.connectionOf(sighting));
    count += connections.size;
  }
  return count;
}

function span(observations: readonly Observation[]): { from?: Stamp; to?: Stamp } {
  const byTime = (a: Stamp, b: Stamp): number => a.ms - b.ms;
  const starts = observations.flatMap(({ from }) => from ?? []).sort(byTime);
  const ends = observations.flatMap(({ to }) => to ?? []).sort(byTime);
  return { from: starts.at(0), to: ends.at(-1) };
}

/** The sentence names one place, so it counts that place's connections apart from the others. */
function wordingOf(
  check: Check,
  observations: readonly Observation[],
  subject: Subject,
): Observation['describe'] {
  const [{ describe, place }] = observations;
  const named = observations.filter((each) => each.place === place);
  if (named.length === observations.length) return describe;
  return ({ count }) => {
    const own = tallyOf(draftOf(check, named, subject), subject);
    if (count === own.count) return describe(own);
    const others = counted(count - own.count, 'more connection');
    return joined(check.code, [
      describe(own),
      ` The same holds for ${others} to other addresses or ports.`,
    ]);
  };
}

/**
 * The gravest and largest observation words the whole. What is only odd does not join a warning:
 * those connections may be healthy, and a fix must not delete them.
 */
export function draftOf(
  check: Check,
  ranked: readonly Observation[],
  subject: Subject,
): FindingDraft {
  const [largest] = ranked;
  const observations = ranked.filter(({ severity }) => severity === largest.severity);
  const entries = joinEntries(observations.flatMap((each) => each.entries));
  const sockets = observations.flatMap((each) => each.sockets ?? []);
  return {
    ...largest,
    ...span(observations),
    describe: wordingOf(check, observations, subject),
    check,
    symptom: largest.symptom ?? check.symptom,
    observations,
    entries,
    sockets,
    connectionCount: countConnections(entries, subject) + sockets.length,
    evidence: observations.flatMap(({ evidence }) => evidence ?? []),
    node: observations.every(({ node }) => node === largest.node) ? largest.node : undefined,
    flushes: [...new Set(observations.flatMap(({ flushes }) => flushes ?? []))],
  };
}

/** A port scan can give one check a million causes. Only its gravest and largest are weighed. */
const MOST_DRAFTS = 100;

const weightOf = ({ entries, sockets = [] }: Observation): number =>
  sizeOf(entries) + sockets.length;

const byWeight = (a: Observation, b: Observation): number =>
  Number(isWarning(b)) - Number(isWarning(a)) || weightOf(b) - weightOf(a);

export function draftsOf(
  check: Check,
  seen: readonly Observation[],
  subject: Subject,
): { drafts: FindingDraft[]; leftOut: number } {
  const byCause = new Map<string | Observation, Observation[]>();
  for (const observation of seen.toSorted(byWeight)) {
    addTo(byCause, observation.cause ?? observation, observation);
  }
  const weighed = [...byCause.values()].slice(0, MOST_DRAFTS);
  const drafts = weighed.map((observations) => draftOf(check, observations, subject));
  return { drafts, leftOut: byCause.size - drafts.length };
}

function zonesOf(entries: readonly Entries[]): Value[] {
  const zones = new Set<Value>();
  for (const { snapshot, rows } of entries) {
    const { table } = snapshot.dump;
    if (hasSeveralZones(table)) for (const row of rows) zones.add(zoneAt(table, row));
  }
  return [...zones].sort((a, b) => Number(a) - Number(b));
}

export const nodesOf = ({ entries }: Observation): string[] => [
  ...new Set(entries.map(({ snapshot }) => snapshot.node)),
];

export function tallyOf(draft: FindingDraft, { investigation }: Subject): Tally {
  return {
    count: draft.connectionCount,
    nodes: investigation.nodes.length > 1 ? nodesOf(draft) : [],
    zones: zonesOf(draft.entries),
  };
}

/**
 * A finding's connections, each once, and as its client dialled it: by its entry at the first hop.
 */
export function connectionsOf({ entries }: Finding, subject: Subject, most = Infinity): Sighting[] {
  const seen = new Map<Paths, Set<number>>();
  const connections: Sighting[] = [];
  for (const sighting of sightingsOf(entries)) {
    if (connections.length >= most) break;
    const paths = subject.pathsAt(sighting.snapshot);
    const known = remembered(seen, paths, () => new Set());
    const connection = paths.connectionOf(sighting);
    if (known.has(connection)) continue;
    known.add(connection);
    connections.push(paths.firstHop(sighting));
  }
  return connections;
}
