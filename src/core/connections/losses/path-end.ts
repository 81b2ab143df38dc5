import { filePart, hostPart, say, type Sentence } from '../../base/sentence';
import { isOverdue } from '../clock';
import type { Sighting } from '../sighting';
import type { Subject } from '../subject';
import { waitAlong } from '../waiting';
import type { Break } from './break';
import { breaks } from './breaks';
import { isCertain, type Direction } from './drops';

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
export interface Trace {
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

function describeBreak({ direction, from, to, drop }: Break): Sentence {
  const packets = direction === 'request' ? 'Requests' : 'Replies';
  if (to && !(drop && isCertain(drop))) {
    return say(
      'lost',
    )`${packets} are lost between ${hostPart(from.node)} and ${hostPart(to.node)}.`;
  }
  const rule = drop ? [' by ', filePart(drop.rule.file, drop.rule.line)] : [];
  return say(
    'dropped',
  )`${packets} are stopped on ${hostPart((drop?.snapshot ?? from).node)}${rule}.`;
}

function endAt(found: Break, hops: readonly Sighting[]): PathEnd {
  const { direction, from, to } = found;
  const isFrom = ({ snapshot }: Sighting): boolean => snapshot === from;
  const isUnseen = to && hops.every(({ snapshot }) => snapshot !== to);
  return {
    direction,
    after: direction === 'request' ? hops.findLastIndex(isFrom) : hops.findIndex(isFrom) - 1,
    unseenOn: isUnseen ? to.node : undefined,
    sentence: describeBreak(found),
  };
}

function endOf(hops: Sighting[], subject: Subject): PathEnd | undefined {
  const [first] = hops;
  const isThisOne = ({ hops: [other] }: { hops: Sighting[] }): boolean =>
    other.snapshot === first.snapshot && other.row === first.row;
  const found = subject.shared(breaks).find(({ connections }) => connections.some(isThisOne));
  if (found) return endAt(found, hops);
  const wait = waitAlong(hops, subject);
  if (!wait || !isOverdue(wait)) return undefined;
  if (wait.awaits === 'completion') return { direction: 'reply', after: -1, sentence: INCOMPLETE };
  const sentence = wait.awaits === 'acknowledgement' ? UNACKNOWLEDGED : UNANSWERED;
  return { direction: 'request', after: hops.length - 1, sentence };
}

/** The path through an entry and, if its connection fails, the place where it ends. */
export function traceOf(subject: Subject, sighting: Sighting): Trace {
  const hops = subject.pathsAt(sighting.snapshot).of(sighting);
  return { hops, end: endOf(hops, subject) };
}
