import { joined, say, type Sentence } from '../base/sentence';
import { digits, duration } from '../base/words';
import type { Comparison } from '../compare/comparison';
import type { JudgedFlush } from '../compare/verdicts/judged-flushes';
import { claim, flushed, grounds, when, witnessOf } from './flush';

const MOST_OTHER_SCOPES = 3;

/** The best flush of a scope, and how many others fit as well. */
export function describeCause([flush, ...others]: readonly JudgedFlush[]): Sentence {
  const { strength } = flush;
  const rivals = [flush, ...others.filter((other) => other.strength === strength)];
  const witness = grounds(flush);
  if (rivals.length === 1) return say('cause')`${claim(flush)}${when(flush)} ${witness}.`;
  const count = digits(rivals.length);
  if (rivals.every(({ placement }) => placement === 'inside')) {
    return say(
      'cause',
    )`${claim(flush)} ${count} times between the dumps, last${when(flush)} ${witness}.`;
  }
  return joined('cause', [
    claim(flush),
    `; ${count} logged flushes fit, the latest at `,
    witnessOf(flush),
    ", and only the dumps' times can tell which it was.",
  ]);
}

export function alsoFlushed(others: readonly JudgedFlush[]): Sentence[] {
  if (others.length === 0) return [];
  const lead = others.every(({ strength }) => strength === 'proven') ? 'Also' : 'Probably also';
  const scopes = joined('scopes', others.slice(0, MOST_OTHER_SCOPES).map(flushed), '; ');
  const more = others.length - MOST_OTHER_SCOPES;
  return [
    say('also-flushed')`${lead} flushed: ${scopes}${more > 0 ? `; and ${digits(more)} more` : ''}.`,
  ];
}

/** The proven flush that misses the dumps' times by least, if one may be meant. */
export function nearMiss({ flushes }: Comparison): Sentence[] {
  const distance = ({ missedBy = Infinity }: JudgedFlush): number => Math.abs(missedBy);
  const missed = flushes.filter(({ missedBy }) => missedBy !== undefined);
  return missed
    .sort((a, b) => distance(a) - distance(b))
    .slice(0, 1)
    .map((flush) => {
      const side = (flush.missedBy ?? 0) < 0 ? 'before the first' : 'after the second';
      return joined('near-miss', [
        `A proven flush${when(flush)} lies outside the dumps' times, `,
        `${duration(distance(flush))} ${side} (`,
        flushed(flush),
        ', ',
        witnessOf(flush),
        ').',
      ]);
    });
}
