import type { DumpSnapshot } from '../investigation/investigation';
import { clockOf, type Wait } from './clock';
import { replyCounts } from './reply-counts';
import { isStuck } from './resumption';
import type { Sighting } from './sighting';
import { clientSocket, serverSocket, socketSnapshots } from './sockets';
import type { Subject } from './subject';

/** A connection that is waiting for the other end, with its entry at every hop. */
export interface Waiting extends Wait {
  hops: Sighting[];
}

const STOPPED_REPLIES: Wait = { awaits: 'replies', seconds: 1 };
/** Dumps of one round are taken this far apart, in seconds, and timeouts are rounded. */
export const SLACK = 2;

export const lastHop = ({ hops }: { hops: readonly Sighting[] }): Sighting => hops[hops.length - 1];

/** Its answer can no longer be on its way. */
export const isOverdue = ({ seconds }: Wait): boolean => seconds > 0;

function lags({ latest }: Subject): Map<DumpSnapshot, number> {
  const times = latest.flatMap(({ snapshot }) => snapshot.time ?? []);
  const areComparable =
    times.length === latest.length &&
    times.every(
      ({ zoned, dateless }) => zoned === times[0].zoned && dateless === times[0].dateless,
    );
  if (!areComparable) return new Map();
  const last = Math.max(...times.map(({ ms }) => ms));
  return new Map(
    latest.map(({ snapshot }, at) => [snapshot, Math.floor((last - times[at].ms) / 1000)]),
  );
}

/** How many seconds before the last of the nodes' dumps this one was taken, as far as is known. */
export const lagOf = (snapshot: DumpSnapshot, subject: Subject): number =>
  subject.shared(lags).get(snapshot) ?? 0;

/**
 * A hop can miss packets that go round it. Another that saw an answer since shows that all is well.
 */
function isAnsweredElsewhere(wait: Wait, hops: readonly Sighting[]): boolean {
  return hops.some(({ snapshot, row }, index) => {
    const ago = clockOf(snapshot).answeredAgo(row);
    if (ago === undefined) return false;
    if (wait.awaits === 'query') return index === 0;
    return wait.awaits !== 'acknowledgement' || ago + SLACK < wait.seconds;
  });
}

/**
 * The hop nearest to the client knows how long it has waited, and any hop that the server answered.
 */
export function waitAlong(hops: readonly Sighting[]): Wait | undefined {
  const waits = hops.flatMap(({ snapshot, row }) => clockOf(snapshot).waitOf(row) ?? []);
  const first = waits.at(0);
  if (!first || isAnsweredElsewhere(first, hops)) return undefined;
  // Each retransmission renews a timeout, so one hop's dump may be too fresh to show the wait.
  if (first.awaits === 'acknowledgement' && !isOverdue(first))
    return waits.find((wait) => wait.awaits === first.awaits && isOverdue(wait)) ?? first;
  const isHalfOpen =
    first.awaits === 'handshake' && waits.some(({ awaits }) => awaits === 'completion');
  return isHalfOpen ? { ...first, awaits: 'completion' } : first;
}

/** The answer to a SYN can go round every node that was collected. The two ends know better. */
function asTheEndsSeeIt(wait: Wait, hops: readonly Sighting[], subject: Subject): Wait | undefined {
  if (wait.awaits !== 'handshake' || subject.shared(socketSnapshots).length === 0) return wait;
  const client = clientSocket(hops, subject)?.socket;
  const server = serverSocket(hops, subject)?.socket;
  if (server?.state === 'SYN_RECV') return { ...wait, awaits: 'completion' };
  const ends = [client, server].filter((socket) => socket !== undefined);
  const works =
    ends.length > 0 && ends.every((end) => end.state === 'ESTABLISHED' && !isStuck(end));
  return works ? undefined : wait;
}

/** In the latest dumps, each connection once. Those in flight are among them. */
export function waitingConnections(subject: Subject): Waiting[] {
  const { paths, latest } = subject;
  const seen = new Map(latest.map(({ snapshot, table }) => [snapshot, new Uint8Array(table.size)]));
  const connections: Waiting[] = [];

  const add = (sighting: Sighting, own: Wait): void => {
    if (seen.get(sighting.snapshot)?.[sighting.row]) return;
    const hops = paths.of(sighting);
    const isAlone = hops.length === 1;
    if (!isAlone) for (const { snapshot, row } of hops) seen.get(snapshot)?.fill(1, row, row + 1);
    const tracked = isAlone || own === STOPPED_REPLIES ? own : waitAlong(hops);
    const wait = tracked && asTheEndsSeeIt(tracked, hops, subject);
    if (wait) connections.push({ awaits: wait.awaits, seconds: wait.seconds, hops });
  };

  for (const own of latest) {
    const { snapshot, table } = own;
    const clock = clockOf(snapshot);
    const { stopped } = own.shared(replyCounts);
    for (let row = 0; row < table.size; row++) {
      const wait = clock.waitOf(row);
      if (wait) add({ snapshot, row }, wait);
    }
    for (const row of stopped) add({ snapshot, row }, STOPPED_REPLIES);
  }
  return connections;
}
