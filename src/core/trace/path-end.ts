import { hostPart, say, type Sentence } from '../base/sentence';
import type { Break } from '../connections/losses/break';
import { breaks } from '../connections/losses/breaks';
import type { Sighting } from '../connections/sighting';
import type { Subject } from '../connections/subject';
import { isOverdue } from '../connections/wait';
import { waitAlong } from '../connections/waiting';
import { failures, type Failure } from './failures';
import type { Direction } from './model';
import { placeParts } from './words';

/** Where a connection that fails gets no further. */
export interface PathEnd {
  /** Which packets are lost. */
  direction: Direction;
  /**
   * They are lost on the server's side of this hop, as an index into the path. -1: before the
   * first.
   */
  after: number;
  /** A node that is next on the way, and has no entry for the connection. */
  unseenOn?: string;
  sentence: Sentence;
}

/** One connection through every zone and node, the client's end first. */
export interface Path {
  hops: Sighting[];
  end?: PathEnd;
}

const UNANSWERED = say('unanswered')`No answer comes from beyond the last hop.`;
const UNACKNOWLEDGED = say(
  'unacknowledged',
)`Its data is not acknowledged. The entry does not show which end is silent.`;
const INCOMPLETE = say(
  'incomplete',
)`The server answered, but the client has not completed the handshake.`;

const packetsOf = (direction: Direction): string =>
  direction === 'request' ? 'Requests' : 'Replies';

function endAtStop({ stop }: Failure, hops: readonly Sighting[]): PathEnd {
  const { node, direction } = stop;
  const at = hops.findIndex(({ snapshot }) => snapshot.node === node);
  const after = direction === 'request' ? at : at - 1;
  const sentence = say(
    'stopped',
  )`${packetsOf(direction)} stop on ${hostPart(node)}: ${stop.sentence}${placeParts(stop)}.`;
  return at < 0
    ? { direction, after: hops.length - 1, unseenOn: node, sentence }
    : { direction, after, sentence };
}

function endAt(found: Break, hops: readonly Sighting[]): PathEnd {
  const { direction, from, to } = found;
  const isFrom = ({ snapshot }: Sighting): boolean => snapshot === from;
  const isUnseen = hops.every(({ snapshot }) => snapshot !== to);
  return {
    direction,
    after: direction === 'request' ? hops.findLastIndex(isFrom) : hops.findIndex(isFrom) - 1,
    unseenOn: isUnseen ? to.node : undefined,
    sentence: say(
      'lost',
    )`${packetsOf(direction)} are lost between ${hostPart(from.node)} and ${hostPart(to.node)}.`,
  };
}

function endOf(hops: Sighting[], subject: Subject): PathEnd | undefined {
  const [first] = hops;
  const isThisOne = ({ hops: [other] }: { hops: Sighting[] }): boolean =>
    other.snapshot === first.snapshot && other.row === first.row;
  const failure = subject
    .shared(failures)
    .find(({ witnesses }) => witnesses.some((each) => each.hops && isThisOne({ hops: each.hops })));
  if (failure) return endAtStop(failure, hops);
  const found = subject.shared(breaks).find(({ connections }) => connections.some(isThisOne));
  if (found) return endAt(found, hops);
  const wait = waitAlong(hops, subject);
  if (!wait || !isOverdue(wait)) return undefined;
  if (wait.awaits === 'completion') return { direction: 'reply', after: -1, sentence: INCOMPLETE };
  const sentence = wait.awaits === 'acknowledgement' ? UNACKNOWLEDGED : UNANSWERED;
  return { direction: 'request', after: hops.length - 1, sentence };
}

/** The path through an entry and, if its connection fails, the place where it ends. */
export function pathOf(subject: Subject, sighting: Sighting): Path {
  const hops = subject.pathsAt(sighting.snapshot).of(sighting);
  return { hops, end: endOf(hops, subject) };
}
