// Where a trace stops and a witness shows that someone tried; or else, where two nodes' entries disagree.
import { hostPart, joined, say, type Part, type Sentence } from '../../base/sentence';
import { counted, plural } from '../../base/words';
import {
  addressWords,
  commonlyDialledWords,
  placeWords,
  serverWords,
} from '../../connections/end-words';
import { serverOf, type LossPoint } from '../../connections/losses/loss-point';
import { lossPoints } from '../../connections/losses/loss-points';
import { hasPackets } from '../../connections/packets';
import { entriesOf } from '../../connections/sighting';
import { socketSnapshots } from '../../connections/sockets';
import type { Subject } from '../../connections/subject';
import { lastHop } from '../../connections/waiting';
import { failures, type Failure } from '../../trace/failures';
import { whereAndWhy } from '../../trace/words';
import { isMet, NEEDS, orElse, overall } from '../engine/needs';
import type { Check, FindingCode, Observation } from '../finding';

const words = say('lost-in-path');

function dialledWords({ witnesses }: Failure, { investigation }: Subject): Part[] {
  const flows = witnesses.map(({ flow }) => flow);
  const places = new Set(
    flows.map(
      ({ protocol, destination }) => `${protocol} ${destination.address} ${destination.port}`,
    ),
  );
  const [{ protocol, destination }] = flows;
  const snapshot =
    investigation.snapshots.findLast(({ context }) => context.names.nameOf(destination.address)) ??
    investigation.snapshots[0];
  if (places.size === 1) return placeWords(snapshot, { protocol, ...destination });
  const addresses = new Set(flows.map((flow) => flow.destination.address));
  return addresses.size === 1
    ? addressWords(snapshot, destination.address)
    : [counted(addresses.size, 'address', 'addresses')];
}

function describeFailure(failure: Failure, count: number, subject: Subject): Sentence {
  const { stop, isCertain } = failure;
  const who = count > 0 ? counted(count, 'connection') : 'New connections';
  const victims = words`${who} to ${dialledWords(failure, subject)} ${plural(count, 'fails', 'fail')}`;
  const reason = whereAndWhy(stop, subject.investigation.nodes.length > 1);
  return words`${victims}${reason}.${isCertain ? '' : ' That is likely, and not certain.'}`;
}

/** The checks that infer from the entries what this stop reads from a line. */
function outranked({ stop }: Failure): FindingCode[] {
  if (stop.step === 'bridge') return ['hairpin', 'nat-missing', 'asymmetric-route'];
  return stop.kind === 'reply-goes-round' || stop.kind === 'invalid' ? [] : ['asymmetric-route'];
}

function observeFailure(failure: Failure, subject: Subject): Observation {
  const { stop, course, witnesses } = failure;
  const translations = course.steps.filter(
    ({ step, outcome }) => step === 'nat' && outcome === 'changes',
  );
  const counts = witnesses.flatMap((witness) => witness.counts ?? []);
  const sockets = witnesses.flatMap(({ socket, flow }) => (socket ? { ...socket, flow } : []));
  return {
    severity: 'warning',
    describe: ({ count }) => describeFailure(failure, count, subject),
    next: stop.remedy ?? words`Trace one of them, to see each step.`,
    entries: entriesOf(witnesses.flatMap(({ hops }) => hops ?? [])),
    sockets,
    evidence: [...stop.lines, ...translations.flatMap(({ lines }) => lines), ...counts],
    node: stop.node,
    step: stop.step,
    direction: stop.direction,
    outranks: outranked(failure),
  };
}

function describeLoss(
  { direction, from, to, isUntimed, connections }: LossPoint,
  count: number,
): Sentence {
  const servers = new Set(connections.map(serverOf)).size;
  const server =
    servers === 1
      ? serverWords(lastHop(connections[0]), { withNode: false })
      : [counted(servers, 'server')];
  const dialled = commonlyDialledWords(connections);
  const victims = words`${counted(count, 'connection')}${dialled ? [' to ', ...dialled] : []} ${plural(count, 'fails', 'fail')}`;
  const [near, far] = [from, to].map(({ node }) => hostPart(node));
  return joined('lost-in-path', [
    words`${direction === 'request' ? 'Requests to' : 'Replies from'} ${server} are lost between ${near} and ${far}, so ${victims}.`,
    words` ${near} sees them, and ${far} does not.`,
    isUntimed ? ' This holds if the two dumps were taken together.' : '',
  ]);
}

function observeLoss(found: LossPoint): Observation {
  const { from, to, direction, connections } = found;
  return {
    severity: connections.length > 1 ? 'warning' : 'info',
    describe: ({ count }) => describeLoss(found, count),
    next: words`Run tcpdump on ${hostPart(from.node)} and ${hostPart(to.node)} at once, to see whether the packets leave one and reach the other.`,
    entries: entriesOf(connections.flatMap(({ hops }) => hops)),
    step: 'beyond',
    direction,
    symptom: true,
  };
}

function unexplainedLosses(subject: Subject): LossPoint[] {
  const stopped = new Set(
    subject.shared(failures).flatMap(({ witnesses }) => witnesses.map(({ hops }) => hops)),
  );
  return subject.shared(lossPoints).flatMap((found) => {
    const connections = found.connections.filter(({ hops }) => !stopped.has(hops));
    return connections.length > 0 ? { ...found, connections } : [];
  });
}

/** One node's context can still show that it stops the packets itself. */
const canPlaceLoss = (subject: Subject): boolean =>
  isMet(NEEDS.otherNode, subject) ||
  subject.investigation.snapshots.some(({ context }) => context.rules ?? context.network);

const LISTENERS = overall(say('needs-listeners')`the server's listeners (ss -tuna)`, (subject) =>
  subject
    .shared(socketSnapshots)
    .some(({ context }) => context.sockets?.list.some(({ peer }) => peer.port === undefined)),
);

/** A refusal leaves no entry, so an empty table is no reason not to look. */
const OTHER_WITNESS = overall(
  NEEDS.dump.lacking,
  (subject) => hasPackets(subject) || subject.shared(failures).length > 0,
);

const isAtSocket = ({ stop }: Failure): boolean => stop.step === 'socket';

export const lostInPath: Check = {
  code: 'lost-in-path',
  title: 'Packets that stop on their way, or are lost between nodes',
  explains: ['no-reply', 'stalled'],
  scope: 'investigation',
  needs: [
    orElse(orElse(NEEDS.dump, NEEDS.sockets), OTHER_WITNESS),
    overall(NEEDS.otherNode.lacking, canPlaceLoss),
  ],
  wants: [NEEDS.otherNode, NEEDS.rules, NEEDS.routes],
  run: (subject) => [
    ...subject
      .shared(failures)
      .flatMap((failure) => (isAtSocket(failure) ? [] : observeFailure(failure, subject))),
    ...unexplainedLosses(subject).map(observeLoss),
  ],
};

export const notAccepted: Check = {
  code: 'not-accepted',
  title: 'Requests that reach their server, and that no socket takes',
  explains: ['no-reply', 'stalled'],
  scope: 'investigation',
  needs: [overall(NEEDS.sockets.lacking, (subject) => subject.shared(socketSnapshots).length > 0)],
  wants: [LISTENERS],
  run: (subject) =>
    subject
      .shared(failures)
      .filter(isAtSocket)
      .map((failure) => observeFailure(failure, subject)),
};
