import { distance } from 'fastest-levenshtein';

/** A stretch of a filter's text. `offset` counts from 0. */
export interface FilterSpan {
  offset: number;
  length: number;
}

export class FilterError extends Error implements FilterSpan {
  override name = 'FilterError';
  readonly offset: number;
  readonly length: number;

  constructor(message: string, { offset, length }: FilterSpan) {
    super(message);
    this.offset = offset;
    this.length = length;
  }
}

/** Half-typed words and swapped letters are likelier slips than a single wrong letter. */
const LIKELY_SLIP = 0.5;

const lettersOf = (word: string): string => [...word].sort().join('');

function unlikeness(typed: string, word: string): number {
  const isLikelySlip = word.startsWith(typed) || lettersOf(word) === lettersOf(typed);
  return isLikelySlip ? LIKELY_SLIP : distance(typed, word);
}

/** A space, and a sentence that offers the nearest candidate. Empty if there is none. */
export function suggestion(text: string, candidates: Iterable<string> = []): string {
  let best: { word: string; score: number } | undefined;
  for (const word of candidates) {
    const score = unlikeness(text.toLowerCase(), word.toLowerCase());
    if (!best || score < best.score) best = { word, score };
  }
  return best ? ` Did you mean ${best.word}?` : '';
}
