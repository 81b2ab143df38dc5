import { joined, say, type Sentence } from '../../base/sentence';
import { counted } from '../../base/words';
import { counterEvidence, historyOf, type CounterHistory } from '../../connections/counter-history';
import { SEVERAL } from '../../connections/measures';
import type { Subject } from '../../connections/subject';
import type { Investigation, Node } from '../../investigation/investigation';
import { overall } from '../engine/needs';
import { onNode } from '../engine/tally-words';
import type { Check, Observation } from '../finding';

const CODE = 'insert-failed';
const COUNTER = 'insert_failed';

const USUAL_CAUSES = joined('check-insertions', [
  'Two new connections wanted the same tuple. Behind SNAT, add --random-fully or more addresses; ',
  'for DNS over UDP, use a cache on the node.',
]);
const LONG_CHAINS = say(
  'check-chains',
)`Hash chains were too long (chaintoolong). Raise nf_conntrack_buckets.`;
const READ_AGAIN = joined('check-rise', [
  'Run conntrack -S again while the fault shows. ',
  'Only a rise means that packets are dropped now.',
]);
const OLD_KERNEL = joined('check-clashes', [
  'Before Linux 5.10 this counter also counts clashes that were resolved, which are harmless. ',
  'The drop counter would rise with real losses.',
]);

function amountOf(node: Node, name: string): number | undefined {
  const history = historyOf(node, name);
  return history?.rise ?? history?.latest.value;
}

/**
 * A kernel with no `clash_resolve` counts those here too, and only a real failure as a `drop`. One
 * so old that it still counts `new` entries resolved no clashes, and counted no drop for them.
 */
function mayBeResolvedClashes(node: Node): boolean {
  const resolvesClashes = !historyOf(node, 'new')?.latest.value;
  const countsThemHere = amountOf(node, 'clash_resolve') === undefined;
  return resolvesClashes && countsThemHere && amountOf(node, 'drop') === 0;
}

function nextStep(node: Node, hasRisen: boolean): Sentence {
  if (mayBeResolvedClashes(node)) return OLD_KERNEL;
  if (!hasRisen) return READ_AGAIN;
  return amountOf(node, 'chaintoolong') ? LONG_CHAINS : USUAL_CAUSES;
}

function failuresOn(node: Node, investigation: Investigation): Observation[] {
  const history = historyOf(node, COUNTER);
  const amount = amountOf(node, COUNTER);
  if (!history || !amount) return [];
  const hasRisen = history.rise !== undefined;
  const isHarmless = mayBeResolvedClashes(node);
  const failure = say(CODE)`conntrack could not add ${counted(amount, 'new entry', 'new entries')}`;
  const period = hasRisen ? 'between two readings' : 'at some time since its counters started';
  const effect = isHarmless ? 'but dropped no packet' : 'and dropped the first packet of each';
  const where = onNode(node.name, investigation);
  return [
    {
      // A single packet is lost in a race now and then on any busy node, and is sent again.
      severity: hasRisen && amount >= SEVERAL && !isHarmless ? 'warning' : 'info',
      describe: () => say(CODE)`${failure}${where} ${period}, ${effect} (${COUNTER}).`,
      next: nextStep(node, hasRisen),
      entries: [],
      evidence: counterEvidence(COUNTER, history),
      node: node.name,
      from: history.from,
      to: history.to,
    },
  ];
}

function histories({ investigation }: Subject): CounterHistory[] {
  return investigation.nodes.flatMap((node) => historyOf(node, COUNTER) ?? []);
}

const COUNTERS = overall(
  say('needs-counters')`the counters (conntrack -S)`,
  (subject) => histories(subject).length > 0,
);
const SECOND_READING = overall(
  say('needs-second-reading')`a second reading of conntrack -S`,
  (subject) => histories(subject).every(({ rise, latest }) => rise !== undefined || !latest.value),
);

export const insertFailed: Check = {
  code: CODE,
  title: 'New entries that could not be added',
  scope: 'investigation',
  needs: [COUNTERS],
  wants: [SECOND_READING],
  run: ({ investigation }) =>
    investigation.nodes.flatMap((node) => failuresOn(node, investigation)),
};
