// The two ways in which a walk through a node ends early: its route refuses, or a rule drops.
import type { Location } from '../base/problem';
import { namePart } from '../base/sentence';
import { counted } from '../base/words';
import { STATES } from '../context/rules/values';
import type { Exit } from '../explain/facts/surroundings';
import type { Drop } from '../explain/rule-check';
import { COMMANDS } from './commands';
import { cite, confirmedBy, nounOf, words, type Journey, type Spot } from './journey';
import type { StepKind } from './model';
import { dropCount } from './rule-history';
import { endParts, type Tuple } from './tuples';
import { checkInterface } from './wire';

const NO_ROUTE_COUNTERS = ['IpOutNoRoutes', 'IpExtInNoRoutes', 'Ip6OutNoRoutes', 'Ip6InNoRoutes'];

const STATE_WORDS = new Map([
  [STATES.invalid, 'INVALID'],
  [STATES.untracked, 'UNTRACKED'],
  [STATES.new, 'NEW'],
]);

const MEND_RULE = words`If that traffic should pass, accept it before that line. No entry needs deleting.`;
const MEND_QUEUE = words`Start the program that should read that queue, or let the rule bypass it.`;
const MEND_NOTRACK = words`Exempt both directions from tracking and accept UNTRACKED, or exempt neither.`;
const MEND_STATE = words`Route both directions through this node, or accept this traffic whatever its state.`;

function withNoRoute(start: Journey, spot: Spot, tuple: Tuple): Journey {
  const { site } = spot;
  const { address } = tuple.destination;
  const before = site.earlier.at(-1)?.context.network?.route({ destination: address }).ways.at(0);
  // An interface takes its routes down with it.
  const down = checkInterface(start, spot, site.beside(address)?.interface ?? before?.interface);
  if (down.stop) return down;

  const { routes = [], routeRules = [] } = site.network ?? {};
  const isWhole = routeRules.length > 0 || routes.some(({ table }) => table === 'local');
  const question = { weight: 'guess', test: COMMANDS.routes(tuple) } as const;
  const journey = isWhole
    ? start
    : start.asks(spot, 'route', words`only its main table was collected`, question);
  return journey.stops(spot, 'route', words`there is no route to ${endParts({ address })}`, {
    ...confirmedBy(
      site.risen(...NO_ROUTE_COUNTERS),
      cite(before?.location, words`The route that it had before`),
    ),
    isAbsence: true,
    remedy: words`Add a route to that address. If it is a client's own, look for a missing SNAT.`,
  });
}

/** `tuple` is the packet's after its DNAT. */
export function refusedByRoute(journey: Journey, spot: Spot, exit: Exit, tuple: Tuple): Journey {
  const { refusal = 'none', route, routeRule } = exit;
  if (refusal === 'none') return withNoRoute(journey, spot, tuple);
  const what = route === routeRule ? 'an ip rule' : 'the route';
  const to = endParts({ address: tuple.destination.address });
  return journey.stops(spot, 'route', words`${what} for ${to} is of type ${refusal}`, {
    ...confirmedBy(
      spot.site.risen(...NO_ROUTE_COUNTERS),
      cite(route, words`It is of type ${refusal}`),
    ),
    remedy: words`If that address should be reached, remove that line.`,
  });
}

function kindOf({ policy, limit }: Drop, state: number): StepKind {
  if (state === STATES.invalid) return 'invalid';
  if (policy) return 'policy';
  return limit ? 'limit' : 'rule';
}

/** `tracked` is the state that conntrack would give it, but for the rule `notrack`. */
export function droppedByRule(
  start: Journey,
  spot: Spot,
  drop: Drop,
  tracked: number,
  notrack?: Location,
): Journey {
  const { site, packet } = spot;
  const { rule, policy, chain, limit = 'a rule', action, isPartial } = drop;
  const state = notrack ? STATES.untracked : tracked;
  const isFirstPacket =
    state === STATES.new && packet.direction === 'request' && packet.phase === 'opening';
  const oddState = isFirstPacket ? undefined : STATE_WORDS.get(state);
  const verb = action === 'drop' ? 'drops' : 'rejects';
  const { rise, counter } = dropCount(site, drop);
  const count = rise ? `; it has counted ${counted(rise, 'more packet')}` : '';
  const lines = [
    ...cite(rule, words`The ${policy ? 'policy' : 'rule'} that ${verb} it${count}`),
    ...cite(notrack, words`The rule that exempts it from tracking`),
  ];

  const question = { weight: 'guess', test: COMMANDS.rules(packet.tuple) } as const;
  // A policy is reached only for lack of a rule, which is just what a part of a listing lacks.
  const journey = isPartial
    ? start
        .asks(spot, 'filter', words`that table was listed in part`, question)
        .with({ isLikely: start.isLikely && !policy })
    : start;
  const what = policy
    ? 'the policy of'
    : `${drop.isUnreadQueue ? 'a queue that no program reads' : limit} in`;
  const sentence = words`${what} ${namePart(chain)} ${verb} ${nounOf(packet)}${oddState ? `, which is ${oddState} there` : ''}`;
  const mendState = notrack ? MEND_NOTRACK : MEND_STATE;
  return journey.stops(spot, 'filter', sentence, {
    lines,
    counter,
    kind: kindOf(drop, state),
    rejects: action !== 'drop',
    remedy: drop.isUnreadQueue ? MEND_QUEUE : oddState ? mendState : MEND_RULE,
  });
}
