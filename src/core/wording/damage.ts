import { joined, say, type Sentence } from '../base/sentence';
import { capitalized, counted, digits, listed } from '../base/words';
import type { Comparison } from '../compare/comparison';
import { toneOf } from '../compare/outcome';
import { Change } from '../compare/pairing/changes';
import {
  flaggedIn,
  isFlagged,
  VerdictCode,
  VERDICTS,
  type Verdict,
} from '../compare/verdicts/verdicts';
import { TCP } from '../table/protocols';
import { isEstablishedTcp, isPickup } from '../table/table';
import { describeFlow } from './flow';

export type Damage = Pick<Record<Verdict, number>, 'broken' | 'changed' | 'at-risk'>;

/** "57 connections broke, 2 have another NAT and up to 945 are at risk", with no full stop. */
export function describeDamage({ broken, changed, 'at-risk': atRisk }: Damage): string {
  const clauses = [
    { count: broken, lead: '', verb: 'broke' },
    { count: changed, lead: '', verb: changed === 1 ? 'has another NAT' : 'have another NAT' },
    {
      count: atRisk,
      lead: atRisk === 1 ? '' : 'up to ',
      verb: atRisk === 1 ? 'is at risk' : 'are at risk',
    },
  ];
  const parts = clauses
    .filter(({ count }) => count > 0)
    .map(({ count, lead, verb }, index) => {
      const subject = index === 0 ? counted(count, 'connection') : digits(count);
      return `${lead}${subject} ${verb}`;
    });
  return capitalized(listed(parts));
}

/** On a healthy busy node, up to about one live flow in 200 is reconnected from its old port. */
const REUSE_SHARE = 1 / 200;
/** A reconnect dials what the old connection dialled, from the client's side. */
const NOT_BY_REUSE = Change.SEEN_SOURCE | Change.DIRECTION;

/** The kernel's default for an entry that was reset. Any other end keeps it listed for longer. */
const CLOSE_SECONDS = 10;

export function fitsPortReuse({ counts, verdicts, changes, evidence }: Comparison): boolean {
  const live = [...evidence.zones.values()].reduce((sum, tally) => sum + tally.live, 0);
  if (counts.changed !== flaggedIn(counts) || counts.changed > live * REUSE_SHARE) return false;
  return changes.every((own, id) => verdicts[id] !== VerdictCode.CHANGED || !(own & NOT_BY_REUSE));
}

function atRiskNotTcp({ verdicts, pairing: { before } }: Comparison): number {
  let count = 0;
  for (let row = 0; row < before.size; row++) {
    if (verdicts[row] === VerdictCode.AT_RISK && before.protocol[row] !== TCP) count++;
  }
  return count;
}

/** How many flows are flagged. One alone is told in full. */
export function flaggedSentences(comparison: Comparison): Sentence[] {
  const { counts, verdicts } = comparison;
  const others = atRiskNotTcp(comparison);
  const notTcp =
    others > 0 && others < counts['at-risk'] ? ` (${digits(others)} of those not TCP)` : '';
  const damage = say('damage')`${describeDamage(counts)}${notTcp}.`;
  if (flaggedIn(counts) > 1 || counts['at-risk'] > 0) return [damage];
  return [
    damage,
    joined('only-flow', [describeFlow(comparison, verdicts.findIndex(isFlagged)).summary]),
  ];
}

/** Open connections that would still be listed, had they been closed since the first dump. */
function goneTooSoon({ verdicts, evidence, pairing: { before } }: Comparison): number {
  const { interval = Infinity } = evidence.timing;
  // Times and timeouts are whole seconds.
  const longest = interval + 1;
  if (interval < 0 || longest >= CLOSE_SECONDS) return 0;
  let count = 0;
  for (let row = 0; row < before.size; row++) {
    if (verdicts[row] !== VerdictCode.GONE || before.timeout[row] <= longest) continue;
    if (isEstablishedTcp(before, row) && !isPickup(before, row)) count++;
  }
  return count;
}

const NAT_KEPT = say('nat-kept')`No live connection has another NAT.`;

const tooSoon = (count: number): Sentence =>
  joined('gone-too-soon', [
    `${counted(count, 'open TCP connection')} vanished sooner than a close explains by default. `,
    'A program may have deleted them, or the kernel, when a masquerade address changed.',
  ]);

/** What happened to the entries, where no flow is flagged. */
export function unflaggedSentences(comparison: Comparison, wasFlushed: boolean): Sentence[] {
  const { recreated, gone } = comparison.counts;
  const rest = [
    ...(recreated > 0
      ? [`${counted(recreated, 'entry was', 'entries were')} made again with the same NAT`]
      : []),
    ...(gone > 0 ? [`${counted(gone, 'entry is', 'entries are')} gone`] : []),
  ];
  const lead = wasFlushed
    ? say('none-flagged')`No flow is flagged: no live connection has another NAT.`
    : say('no-flush')`No live connection has another NAT, and no sign of a flush was found.`;
  if (rest.length === 0) return [lead];
  const told = say('unflagged')`${listed(rest)}.`;
  if (wasFlushed) return [lead, told];
  const early = goneTooSoon(comparison);
  if (early > 1) return [NAT_KEPT, told, tooSoon(early)];
  return [lead, say('unflagged')`${listed(rest)}, which is normal.`];
}

/** "57 broken, 945 at risk", "cannot tell" or "nothing flagged". */
export function describeOutcome(comparison: Comparison): string {
  const { counts } = comparison;
  if (toneOf(comparison) === 'doubt') return 'cannot tell';
  const flagged = VERDICTS.filter((verdict, code) => isFlagged(code) && counts[verdict] > 0);
  const parts = flagged.map((verdict) => `${digits(counts[verdict])} ${verdict.replace('-', ' ')}`);
  return parts.join(', ') || 'nothing flagged';
}
