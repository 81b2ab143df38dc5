import { filePart, hostPart, joined, say, type Part, type Sentence } from '../../base/sentence';
import { counted, plural } from '../../base/words';
import { commonlyDialledWords, serverWords } from '../../connections/end-words';
import { backendAt, placeLabel } from '../../connections/ends';
import type { Break } from '../../connections/losses/break';
import { breaks } from '../../connections/losses/breaks';
import { isCertain, type DropAt } from '../../connections/losses/drops';
import { deadEnd, dropEvidence } from '../../connections/losses/obstacles';
import { entriesOf, type Evidence } from '../../connections/sighting';
import type { Subject } from '../../connections/subject';
import { lastHop } from '../../connections/waiting';
import { NEEDS, orElse } from '../engine/needs';
import type { Check, Observation } from '../finding';

const MEND_RULE = joined('mend-rule', [
  'If that traffic should pass, remove the rule or accept the traffic before it. ',
  'No entry needs deleting.',
]);
const FIND_SERVER = joined('find-server', [
  'That server has probably gone. ',
  "Add the cluster's endpoints and both nodes' rules, to see what still sends to it.",
]);

function nextFor(found: Break): Sentence {
  const { from, to, drop } = found;
  if (!to || (drop && isCertain(drop))) return MEND_RULE;
  if (deadEndOf(found)) return FIND_SERVER;
  return joined('find-loss', [
    say('capture-both')`Run tcpdump on ${hostPart(from.node)} and ${hostPart(to.node)} at once. `,
    'If the packets leave one and reach the other, look at the firewall and rp_filter there. ',
    'If not, look at routes, the MTU and any firewall between the two.',
  ]);
}

const words = say('lost-in-path');

function serversWords({ connections }: Break): Part[] {
  const ends = connections.map(lastHop);
  const labels = ends.map(({ snapshot, row }) => placeLabel(backendAt(snapshot.dump.table, row)));
  const count = new Set(labels).size;
  return count === 1 ? serverWords(ends[0], { withNode: false }) : [counted(count, 'server')];
}

function victimWords({ connections }: Break, count: number): Sentence {
  const dialled = commonlyDialledWords(connections);
  const where = dialled ? [' to ', ...dialled] : [];
  return words`${counted(count, 'connection')}${where} ${plural(count, 'fails', 'fail')}`;
}

function ruleWords({ rule, policy }: DropAt): Sentence {
  return words`${policy ? 'the chain policy' : 'the rule'} at ${filePart(rule.file, rule.line)}`;
}

/** The next node's route, where that takes requests nowhere. */
function deadEndOf({ direction, to, connections }: Break): Evidence | undefined {
  return to && direction === 'request' ? deadEnd(to, lastHop(connections[0])) : undefined;
}

function dropped(found: Break, drop: DropAt, count: number, namesNodes: boolean): Sentence[] {
  const node = namesNodes ? hostPart(drop.snapshot.node) : 'The firewall';
  const verb = drop.action === 'drop' ? 'drops' : 'rejects';
  const packets = found.direction === 'request' ? 'requests to' : 'replies from';
  const { from, to } = found;
  const onward = to
    ? [words`They are lost on their way from ${hostPart(from.node)} to ${hostPart(to.node)}.`]
    : [];
  return [
    words`${node} ${verb} ${packets} ${serversWords(found)}, so ${victimWords(found, count)}.`,
    words`It is ${ruleWords(drop)}.`,
    ...onward,
  ];
}

function lost(found: Break, next: string, count: number): Sentence[] {
  const { direction, from, drop, isUntimed } = found;
  const packets = direction === 'request' ? 'Requests to' : 'Replies from';
  const between = words`between ${hostPart(from.node)} and ${hostPart(next)}`;
  const sentences = [
    words`${packets} ${serversWords(found)} are lost ${between}, so ${victimWords(found, count)}.`,
    words`${hostPart(from.node)} sees them, and ${hostPart(next)} does not.`,
  ];
  const route = deadEndOf(found);
  if (route) sentences.push(words`${route.why}.`);
  if (drop) sentences.push(words`They may be stopped by ${ruleWords(drop)}.`);
  else if (isUntimed) sentences.push(words`This holds if the two dumps were taken together.`);
  return sentences;
}

function describeBreak(found: Break, count: number, namesNodes: boolean): Sentence {
  const { drop, from, to = from } = found;
  const sentences =
    drop && isCertain(drop) ? dropped(found, drop, count, namesNodes) : lost(found, to.node, count);
  return joined('lost-in-path', sentences, ' ');
}

function observe(found: Break, { investigation }: Subject): Observation {
  const { drop, connections } = found;
  const certain = drop && isCertain(drop) ? drop : undefined;
  const evidence = [drop && dropEvidence(drop), deadEndOf(found)];
  return {
    severity: certain || connections.length > 1 ? 'warning' : 'info',
    cause: certain && `${certain.rule.file}:${certain.rule.line}`,
    describe: ({ count }) => describeBreak(found, count, investigation.nodes.length > 1),
    next: nextFor(found),
    entries: entriesOf(connections.flatMap(({ hops }) => hops)),
    evidence: evidence.filter((each) => each !== undefined),
    node: certain?.snapshot.node,
    symptom: !certain,
  };
}

export const lostInPath: Check = {
  code: 'lost-in-path',
  title: 'Packets that are lost between nodes, or dropped by a rule',
  explains: ['no-reply', 'stalled'],
  scope: 'investigation',
  // One node's rules can still show that it drops the packets itself.
  needs: [NEEDS.dump, orElse(NEEDS.otherNode, NEEDS.rules)],
  wants: [NEEDS.otherNode],
  run: (subject) => subject.shared(breaks).map((found) => observe(found, subject)),
};
