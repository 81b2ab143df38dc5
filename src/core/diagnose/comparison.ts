import { joined, say, type Sentence } from '../base/sentence';
import { capitalized, entries, listed } from '../base/words';
import { causesOf } from '../compare/causes';
import type { Comparison } from '../compare/comparison';
import { hasDoubt, isTwoNodes, spoilsAll, type Doubt } from '../compare/evidence/doubts';
import { isHint } from '../compare/links/status';
import { isUntimed, toneOf, type Tone } from '../compare/outcome';
import type { JudgedFlush } from '../compare/verdicts/judged-flushes';
import { flaggedIn } from '../compare/verdicts/verdicts';
import { adviceOnFlush, adviceOnInputs, askForTimes, type Advice } from '../wording/advice';
import { alsoFlushed, describeCause, nearMiss } from '../wording/causes';
import { fitsPortReuse, flaggedSentences, unflaggedSentences } from '../wording/damage';
import { describeDoubt } from '../wording/doubts';
import { describeSearch, otherCauses } from './other-causes';

export interface Conclusion {
  tone: Tone;
  /** What broke, why, and how sure that is. A reason to doubt the whole result comes first. */
  sentences: Sentence[];
  /** Limits on that. */
  caveats: Sentence[];
  next?: Advice;
}

type Account = Pick<Conclusion, 'sentences' | 'next'> &
  Partial<Pick<Conclusion, 'tone' | 'caveats'>>;

const MOST_MOVES = 4;

const ASSUMED = joined('assumed', [
  'That it fell between the dumps is assumed, as what changed fits it. ',
  'Their times would settle that.',
]);
const PORT_REUSE = joined('port-reuse', [
  'Port reuse alone gives this many changes on a node as busy as this, ',
  'and no sign of a flush was found.',
]);
const UNTIMED = joined('untimed', [
  'The time between the dumps is not known, ',
  'so a flush after which every connection was reset would not show. Give their times.',
]);
const NO_FLUSH_BESIDES = say('no-flush')`No sign of a flush was found.`;
const NO_CHANGE_SEEN = say('no-change-seen')`No live connection that is in both has another NAT.`;
const UNEXPLAINED_BREAK = say('unexplained')`No flush was found that explains it.`;
const UNEXPLAINED_CHANGE = say(
  'unexplained',
)`No flush was found, and the dumps cannot tell a break from a reconnect.`;

function asSentence({ code, parts }: Sentence): Sentence {
  const [first, ...rest] = parts.filter((part) => part !== '');
  return joined(code, [typeof first === 'string' ? capitalized(first) : first, ...rest, '.']);
}

function withFlush(comparison: Comparison, causes: readonly JudgedFlush[][]): Account {
  const [best, ...others] = causes;
  const isFlagged = flaggedIn(comparison.counts) > 0;
  return {
    sentences: [
      describeCause(best),
      ...(isFlagged ? flaggedSentences(comparison) : unflaggedSentences(comparison, true)),
      ...alsoFlushed(others.map(([flush]) => flush).filter((flush) => !isHint(flush))),
    ],
    caveats: best[0].assumed ? [ASSUMED] : [],
    next: adviceOnFlush(comparison, causes.flat()),
  };
}

/** No flush is sure, though a log line may hint at one. */
function withoutFlush(
  comparison: Comparison,
  hints: readonly JudgedFlush[][],
  inDoubt: boolean,
): Account {
  const { counts } = comparison;
  const isFlagged = flaggedIn(counts) > 0;
  const hint = hints.slice(0, 1).map(describeCause);
  const next = adviceOnFlush(comparison, hints.flat());
  const flagged = isFlagged ? flaggedSentences(comparison) : [];
  if (inDoubt) return { sentences: [...hint, ...(isFlagged ? flagged : [NO_CHANGE_SEEN])], next };

  const others = otherCauses(comparison);
  const cause = others?.warnings.at(0);
  if (cause) {
    const between = isFlagged ? flagged[0] : NO_FLUSH_BESIDES;
    const sentences = [cause.sentence, between, ...hint];
    return { tone: isFlagged ? undefined : 'flagged', sentences, next: { sentence: cause.next } };
  }
  const caveats = [...(isUntimed(comparison) ? [UNTIMED] : []), describeSearch(others)];
  if (!isFlagged) return { sentences: unflaggedSentences(comparison, false), caveats, next };
  if (hint.length > 0) return { sentences: [...hint, ...flagged], caveats, next };
  if (fitsPortReuse(comparison)) {
    return { sentences: [...flagged, PORT_REUSE], caveats, next: askForTimes(comparison) };
  }
  return {
    sentences: [...flagged, counts.broken > 0 ? UNEXPLAINED_BREAK : UNEXPLAINED_CHANGE],
    caveats,
    next,
  };
}

/** That a kind of entry is missing leads the conclusion only when there is nothing else to say. */
function leadingDoubts(
  { evidence: { doubts }, counts }: Comparison,
  isExplained: boolean,
): Doubt[] {
  if (isExplained) return doubts.filter(spoilsAll);
  const ofTheWhole = doubts.filter(({ kind }) => kind !== 'gap');
  return ofTheWhole.length > 0 || flaggedIn(counts) > 0 ? ofTheWhole : doubts;
}

const isEmptied = (doubt: Doubt, { after }: Comparison): boolean =>
  doubt.kind === 'coverage' && doubt.dump === after && after.table.size === 0;

function doubtSentences(doubts: readonly Doubt[], isExplained: boolean): Sentence[] {
  if (doubts.length === 0) return [];
  const reasons = joined('doubts', doubts.map(describeDoubt), '; ');
  if (!doubts.some(spoilsAll))
    return [say('cannot-tell')`These dumps cannot tell whether a flush happened: ${reasons}.`];
  const what = isExplained ? 'what a flush did' : 'whether a flush happened';
  return [asSentence(reasons), say('cannot-tell')`So they cannot tell ${what}.`];
}

function notesOn({ evidence: { renumbering, zones }, pairing }: Comparison): Sentence[] {
  const notes: Sentence[] = [];
  const moves = [...renumbering.zones].map(([from, to]) => `${from} → ${to}`);
  if (moves.length > 0) {
    notes.push(
      say('renumbered')`Zones were renumbered between the dumps: ${listed(moves, MOST_MOVES)}.`,
    );
  }
  const repeats = [...zones.values()].reduce(
    (left, { total }) => left - total,
    pairing.before.size,
  );
  if (repeats > 0) {
    const verbs =
      repeats === 1 ? 'repeats an earlier one and counts' : 'repeat earlier ones and count';
    notes.push(say('repeats')`${entries(repeats)} of the first dump ${verbs} once.`);
  }
  return notes;
}

export function conclude(comparison: Comparison): Conclusion {
  const { doubts } = comparison.evidence;
  const causes = causesOf(comparison);
  const isExplained = causes.some(([flush]) => !isHint(flush));
  const leading = leadingDoubts(comparison, isExplained);
  const opening = [...doubtSentences(leading, isExplained), ...nearMiss(comparison)];
  const onInputs = adviceOnInputs(comparison);
  const tone = toneOf(comparison);
  // Whatever else these dumps seem to show would mislead.
  if (hasDoubt(doubts, 'order', 'identical') || doubts.some(isTwoNodes)) {
    return { tone, sentences: opening, caveats: [], next: onInputs };
  }

  const account = isExplained
    ? withFlush(comparison, causes)
    : withoutFlush(comparison, causes, opening.length > 0);
  const isProven = causes.some(([flush]) => flush.strength === 'proven' && !isHint(flush));
  const lesser = doubts.filter(
    (doubt) => !leading.includes(doubt) && !(isProven && isEmptied(doubt, comparison)),
  );
  return {
    tone: account.tone ?? tone,
    sentences: [...opening, ...account.sentences],
    caveats: [
      ...lesser.map((doubt) => say('lesser-doubt')`Note that ${describeDoubt(doubt)}.`),
      ...(account.caveats ?? []),
      ...notesOn(comparison),
    ],
    next: onInputs ?? account.next,
  };
}

/** As one paragraph, for a ticket. */
export function conclusionText({ sentences, caveats, next }: Conclusion): string {
  const words = [...sentences, ...caveats, ...(next ? [next.sentence] : [])].map(
    ({ message }) => message,
  );
  return [...words, ...(next?.command ? [next.command] : [])].join(' ');
}
