import type { OpenQuestion } from '../facts/blank';
import type { Unknown } from '../rule-check';
import type { Ending } from './outcome';
import type { Position } from './position';

/** What can follow a position: the next one, a choice among several, or the end. */
export type Move =
  | Position
  | { kind: 'chance'; branches: Move[] }
  | { kind: 'unknown'; unknown: Unknown; likely: Move[]; unlikely: Move[]; assumed?: boolean }
  | { kind: 'end'; ending: Ending };

export const byChanceOf = (branches: Move[]): Move =>
  branches.length === 1 ? branches[0] : { kind: 'chance', branches };

/** With nothing to go by, every branch is as likely as the others. */
export const anyOf = (branches: Move[], unknown: Unknown): Move =>
  branches.length === 1
    ? branches[0]
    : { kind: 'unknown', unknown, likely: branches, unlikely: [] };

export function inDoubt(
  { unknown, expected, assumed }: OpenQuestion,
  ifSo: Move,
  ifNot: Move,
): Move {
  if (expected === undefined) return anyOf([ifSo, ifNot], unknown);
  const [likely, unlikely] = expected ? [ifSo, ifNot] : [ifNot, ifSo];
  return { kind: 'unknown', unknown, likely: [likely], unlikely: [unlikely], assumed };
}
