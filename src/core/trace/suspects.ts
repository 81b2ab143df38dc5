// What is left when a trace cannot finish: the steps between where the connection was last seen and
// where it should have arrived.
import { grouped } from '../base/lists';
import { addressPart, hostPart, say, type Sentence } from '../base/sentence';
import { connectionAt } from '../connections/connection';
import type { Refused } from '../connections/refusals';
import type { Sighting } from '../connections/sighting';
import type { Subject } from '../connections/subject';
import { UDP } from '../table/protocols';
import { COMMANDS } from './commands';
import type { Direction, Step, StepName } from './model';
import { ovnSuspects } from './ovn-suspects';
import { traceEntry } from './tracer';
import { endParts, type Tuple } from './tuples';
import { whereAndWhy } from './words';

export interface Suspect {
  step: StepName;
  direction: Direction;
  sentence: Sentence;
  /** A read-only command whose output tells. */
  test: string;
}

const MOST_SUSPECTS = 5;

/** The likeliest first. What a connection waits for says which packet is missing. */
const ORDER: Record<'request' | 'reply' | 'data', StepName[]> = {
  request: [
    'conntrack',
    'nat',
    'filter',
    'socket',
    'bridge',
    'beyond',
    'neighbour',
    'link',
    'forwarding',
    'route',
    'rp-filter',
  ],
  reply: ['bridge', 'beyond', 'route', 'filter', 'rp-filter', 'neighbour', 'link', 'forwarding'],
  data: [
    'mtu',
    'beyond',
    'filter',
    'neighbour',
    'link',
    'bridge',
    'route',
    'rp-filter',
    'forwarding',
  ],
};

const words = say('suspect');

/** An entry is made only once its first packet has passed every hook, so its node had a route and forwarded. */
function isRuledOut({ node, direction, step }: Step, seen: readonly Step[]): boolean {
  const hasPassed = seen.some((each) => each.node === node && each.direction === 'request');
  return (
    hasPassed &&
    (step === 'forwarding' ||
      (direction === 'request' && (step === 'route' || step === 'rp-filter')))
  );
}

function suspectOf(alike: readonly Step[], flow: Tuple, namesNodes: boolean): Suspect {
  const [first] = alike;
  const { node, step, direction, question } = first;
  const isBothWays =
    step === 'filter' &&
    first.lines.length === 0 &&
    alike.some((each) => each.direction !== direction);
  const stop = words`It stops${whereAndWhy(first, false)}.`;
  const suspicion = isBothWays
    ? words`A rule drops the request or its reply.`
    : (question?.suspicion ?? stop);
  return {
    step,
    direction,
    sentence: namesNodes ? words`On ${hostPart(node)}: ${suspicion}` : suspicion,
    test: question?.test ?? COMMANDS.packets(flow.protocol, flow.destination),
  };
}

/** What can answer a first packet in that way, the likeliest first. */
export function suspectsOfRefusal({ flow, server, refusal }: Refused): Suspect[] {
  const direction = 'request';
  const place = endParts(server);
  const sender = refusal.kind === 'reset' ? undefined : refusal.from;
  const where = sender ? words`on ${addressPart(sender)}` : words`on the way`;
  const rule: Suspect = {
    step: 'filter',
    direction,
    sentence: words`A rule ${where} rejects it.`,
    test: COMMANDS.rules(flow),
  };
  const listener: Suspect = {
    step: 'socket',
    direction,
    sentence: words`Nothing listens on ${place}: its program is down, or bound to another address.`,
    test: COMMANDS.listeners(flow),
  };
  if (refusal.kind === 'reset') return [listener, rule];
  if (refusal.kind === 'forbidden') return [rule];
  // A closed port of TCP sends a reset, and one of UDP an error from the server itself.
  const isFromServer = sender === server.address || sender === flow.destination.address;
  if (refusal.kind === 'closed')
    return flow.protocol === UDP && isFromServer ? [listener, rule] : [rule];
  const host = endParts({ address: server.address });
  return [
    {
      step: 'neighbour',
      direction,
      sentence: words`${host} is down, or the next hop towards it does not answer ${where}.`,
      test: 'ip neigh',
    },
    {
      step: 'route',
      direction,
      sentence: words`There is no route to ${host} ${where}.`,
      test: COMMANDS.routes(flow),
    },
    rule,
  ];
}

/** For the connection of an entry that is not known to be fine, the likeliest first. */
export function suspectsOf(subject: Subject, sighting: Sighting): Suspect[] {
  const { hops, progress } = connectionAt(subject, sighting);
  const { flow, courses } = traceEntry(subject, hops[0]);
  const { steps: all } = courses.find(({ isLikely }) => isLikely) ?? courses[0];
  const awaits = progress.kind === 'waiting' ? progress.awaits : undefined;
  const isData = all[0].phase === 'data';
  const steps = all.filter(({ phase }) => phase === all[0].phase || awaits === 'completion');
  // An open connection was seen everywhere, before it began to fail.
  const lastSeen = isData
    ? -1
    : steps.findLastIndex(
        ({ isSeen, direction, phase }) =>
          isSeen && phase === 'opening' && (direction === 'request' || awaits === 'completion'),
      );
  const seen = all.filter(({ step }) => step === 'conntrack');
  const open = steps
    .slice(lastSeen + 1)
    .filter(
      (step) => step.outcome === 'stops' || (step.question?.suspicion && !isRuledOut(step, seen)),
    )
    // The ACK that completes a handshake takes the way of its SYN, and only a rule can tell them apart.
    .filter(({ step, phase }) => phase === all[0].phase || step === 'filter');

  const order = ORDER[isData ? 'data' : awaits === 'completion' ? 'reply' : 'request'];
  const rank = ({ outcome, step, phase }: Step): number => {
    if (outcome === 'stops') return -1;
    return order.includes(step)
      ? order.indexOf(step) + (phase === all[0].phase ? 0 : order.length)
      : Infinity;
  };
  const ranked = open.filter((step) => rank(step) < Infinity).sort((a, b) => rank(a) - rank(b));
  const keyOf = ({ node, step, direction, outcome }: Step): string =>
    `${node} ${step} ${outcome} ${step === 'beyond' ? direction : ''}`;
  const namesNodes = subject.investigation.nodes.length > 1;
  const traced = grouped(ranked, keyOf).map((alike) => suspectOf(alike, flow, namesNodes));
  // The host's own rules, routes and neighbours never see what OVN forwards.
  const inOvn = ovnSuspects(hops);
  const pastOvn = traced.filter(
    ({ step }) => step === 'socket' || step === 'beyond' || step === 'mtu',
  );
  return (inOvn ? [...inOvn, ...pastOvn] : traced).slice(0, MOST_SUSPECTS);
}
