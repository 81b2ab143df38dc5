import { grouped } from '../../base/lists';
import { DNAT, natOf } from '../../table/table';
import { clockOf, LONGEST_RETRANSMISSION_GAP } from '../clock';
import { backendAt } from '../ends';
import { isStuck } from '../resumption';
import { clientSocket } from '../sockets';
import type { Subject } from '../subject';
import { isOverdue, lagOf, lastHop, waitingConnections, type Waiting } from '../waiting';
import { RECENT, suspectsOf, type Suspect, type SuspectKind } from './parties';

/**
 * - `silent`: it has answered nothing since several connections began to wait.
 * - `failing`: it answers some connections, and fails as many.
 * - `stray`: too few to tell from chance.
 * - `scattered`: lone connections that have nothing in common.
 */
export type Extent = 'silent' | 'failing' | 'stray' | 'scattered';

/** Waiting connections, gathered on what they have in common. */
export interface Silence {
  kind: SuspectKind;
  extent: Extent;
  connections: Waiting[];
  /** Seconds since its last answer; `Infinity` if no entry shows one. */
  lastAnswer: number;
}

/** A lone connection proves nothing. Anything but a silent server takes one more. */
const FEWEST_FOR_SERVER = 2;
const FEWEST_OTHERWISE = 3;
/** A table ten times as large has one stray connection more to any one place. */
const TABLE_WITHOUT_STRAYS = 100;
/** A run of failures that is likelier than this, at a suspect's earlier rate, is no silence. */
const CHANCE = 1 / 10_000;
/** Where both would explain the same connections, the narrower is the likelier fault. */
const LIKELIHOOD: Readonly<Record<SuspectKind, number>> = {
  backend: 1,
  host: 0.99,
  pair: 0.9,
  source: 0.75,
};

export const isEstablished = ({ awaits }: Waiting): boolean =>
  awaits === 'acknowledgement' || awaits === 'replies';

const straysIn = (tableSize: number): number =>
  Math.max(0, Math.floor(Math.log10(tableSize / TABLE_WITHOUT_STRAYS)));

/**
 * A backend that a NAT rule names is meant to answer. Any other address may just be a wrong one.
 */
function fewestFor({ kind }: Suspect, { hops }: Waiting): number {
  const strays = straysIn(hops[0].snapshot.dump.table.size);
  if (kind === 'pair' || kind === 'source') return FEWEST_OTHERWISE + strays;
  const isBackend = hops.some(({ snapshot, row }) => natOf(snapshot.dump.table, row) & DNAT);
  return FEWEST_FOR_SERVER + (isBackend ? 0 : strays);
}

/**
 * A short timeout may be mere idleness: under a short limit, or among entries that are ageing out.
 * The client's socket settles it.
 */
function tellingAmong(
  overdue: readonly Waiting[],
  { ageing }: Suspect,
  subject: Subject,
): Waiting[] {
  const hasStuckSocket = ({ hops }: Waiting): boolean => {
    const client = clientSocket(hops, subject);
    return client !== undefined && isStuck(client.socket);
  };
  const isRetransmitting = (connection: Waiting): boolean =>
    connection.seconds <= LONGEST_RETRANSMISSION_GAP &&
    ageing * 2 < overdue.length &&
    clockOf(lastHop(connection).snapshot).hasLongLimit;
  return overdue.filter(
    (each) => each.awaits !== 'acknowledgement' || isRetransmitting(each) || hasStuckSocket(each),
  );
}

function extentOf(suspect: Suspect, overdue: readonly Waiting[], subject: Subject): Extent {
  const { kind, lastAnswer, recentAnswers } = suspect;
  const telling = tellingAmong(overdue, suspect, subject);
  if (telling.length < FEWEST_FOR_SERVER) return 'stray';
  const fewest = fewestFor(suspect, telling[0]);
  const ages = telling.map((each) => each.seconds + lagOf(lastHop(each).snapshot, subject));
  const since = ages.filter((age) => age <= lastAnswer).length;
  const earlier = ages.filter((age) => age > lastAnswer && age <= RECENT).length;
  const earlierRate = earlier === 0 ? 0 : earlier / (earlier + recentAnswers);
  if (since >= fewest && earlierRate ** since < CHANCE) return 'silent';
  const recent = ages.filter((age) => age <= RECENT).length;
  const failsMany = recent >= Math.max(FEWEST_OTHERWISE, fewest, recentAnswers);
  return kind === 'backend' && failsMany ? 'failing' : 'stray';
}

/** What is in flight to something silent will fail too, if others of its kind have. */
function withThoseInFlight(overdue: readonly Waiting[], all: readonly Waiting[]): Waiting[] {
  const failed = new Set(overdue.map(({ awaits }) => awaits));
  return all.filter(({ awaits }) => failed.has(awaits));
}

/** Lays each waiting connection to one suspect. */
class Blame {
  readonly silences: Silence[] = [];
  private readonly taken = new Set<Waiting>();

  constructor(private readonly subject: Subject) {}

  /** Takes the suspects that have this extent. The one that explains most goes first. */
  lay(extent: Extent, suspects: readonly Suspect[]): void {
    const weight = ({ kind, waiting }: Suspect): number => waiting.length * LIKELIHOOD[kind];
    for (const suspect of suspects.toSorted((a, b) => weight(b) - weight(a))) {
      const left = suspect.waiting.filter((each) => !this.taken.has(each));
      const overdue = left.filter(isOverdue);
      if (overdue.length === 0) continue;
      const isLast = extent === 'stray';
      if (!isLast && extentOf(suspect, overdue, this.subject) !== extent) continue;
      const connections = extent === 'silent' ? withThoseInFlight(overdue, left) : overdue;
      if (!isLast) for (const each of connections) this.taken.add(each);
      this.silences.push({
        kind: suspect.kind,
        extent,
        connections,
        lastAnswer: suspect.lastAnswer,
      });
    }
  }
}

/** Any large table has some, and a note for each would crowd out the rest. */
function withLoneOnesTogether(all: readonly Silence[]): Silence[] {
  const isLone = ({ extent, connections }: Silence): boolean =>
    extent === 'stray' && connections.length === 1;
  const lone = grouped(all.filter(isLone), ({ connections }) => isEstablished(connections[0]));
  const together = lone.map((own): Silence => {
    if (own.length === 1) return own[0];
    return {
      ...own[0],
      extent: 'scattered',
      connections: own.flatMap(({ connections }) => connections),
    };
  });
  return [...all.filter((silence) => !isLone(silence)), ...together];
}

/** A server with one such port is no other suspect than that port. */
function waitingOnSeveralPorts(backends: readonly Suspect[]): Waiting[] {
  const addressOf = ({ waiting }: Suspect): string => {
    const { snapshot, row } = lastHop(waiting[0]);
    return backendAt(snapshot.dump.table, row).address;
  };
  const servers = grouped(backends, addressOf).filter((ports) => ports.length > 1);
  return servers.flat().flatMap(({ waiting }) => waiting);
}

/** Every overdue connection is in one of these. */
export function silences(subject: Subject): Silence[] {
  const waiting = subject.shared(waitingConnections);
  if (!waiting.some(isOverdue)) return [];
  const sizes = subject.latest.map(({ table }) => table.size).filter((size) => size > 0);
  const fewestForClient = FEWEST_OTHERWISE + straysIn(Math.min(...sizes));
  const backends = suspectsOf('backend', waiting, 1, subject);
  const hosts = suspectsOf('host', waitingOnSeveralPorts(backends), FEWEST_FOR_SERVER, subject);
  const sources = suspectsOf('source', waiting, fewestForClient, subject);

  const blame = new Blame(subject);
  blame.lay('silent', [...backends, ...hosts, ...sources]);
  blame.lay('failing', backends);
  blame.lay('silent', suspectsOf('pair', waiting, fewestForClient, subject));
  blame.lay('stray', backends);
  return withLoneOnesTogether(blame.silences);
}
