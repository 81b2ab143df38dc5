import type { Part } from '../../../base/sentence';
import type { Evidence } from '../../../connections/sighting';

/** What shows that new connections no longer get a backend. */
export type Ground =
  /** The rules send them to another. */
  | 'other-backend'
  /** No rule translates them, and an earlier listing had the one that did. */
  | 'removed-rule'
  /** No rule translates them, and none was ever seen to. */
  | 'no-rule'
  /** The endpoints of its Service lack it, or those of every Service. */
  | 'endpoints'
  | 'deleted-service'
  /** It is not among the addresses that were given as all the live backends. */
  | 'address-list';

/**
 * From the weakest:
 * - `doubtful`: the files may simply not show the backend.
 * - `likely`: only something that was not collected could give it.
 * - `certain`: the evidence is whole for the claim. Nothing less can justify deleting entries.
 */
export const CERTAINTIES = ['doubtful', 'likely', 'certain'] as const;
export type Certainty = (typeof CERTAINTIES)[number];

/** What one source says of a backend that it lacks. */
export interface Claim {
  ground: Ground;
  certainty: Certainty;
  /** It ends a sentence about the backend. */
  clause: Part[];
  evidence: Evidence[];
}

/** Takes one row of those that share what they dialled and what answers. */
export type ClaimSource = (row: number) => Claim | undefined;

/** Ends a clause that rests on a list of endpoints with some left out. */
export const NOT_WHOLE =
  '; but that list is not whole, so use kubectl get endpointslices -A -o yaml';
