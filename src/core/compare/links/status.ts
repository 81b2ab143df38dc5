import type { Flush } from '../../logs/flush';
import { isWhole } from '../../table/scope';
import { hasDoubt, isTwoNodes, spoilsAll } from '../evidence/doubts';
import type { DumpEvidence } from '../evidence/evidence';
import { placementOf, type Placement } from '../evidence/placement';
import type { SignTally } from '../evidence/tally';

export type FlushStatus =
  'linked' | 'outside' | 'other-host' | 'no-entries' | 'lived-through' | 'routine' | 'unconfirmed';

/** Which of a flush's vanished flows are at risk. Each takes in those before it. */
export const AtRisk = {
  NONE: 0,
  /** Those of a family, protocol and zone that the second dump lists. */
  LISTED: 1,
  ALL: 2,
} as const;

export function atRiskUnder(flush: Flush, { doubts, timing }: DumpEvidence): number {
  if (doubts.some(spoilsAll)) return AtRisk.NONE;
  if (flush.strength !== 'proven') {
    return hasDoubt(doubts, 'unrelated', 'coverage') ? AtRisk.NONE : AtRisk.LISTED;
  }
  if (flush.deleted || placementOf(flush.time, timing) === 'inside') return AtRisk.ALL;
  // That every entry is gone bears out nothing when the tables have nothing to do with each other.
  return hasDoubt(doubts, 'unrelated') ? AtRisk.NONE : AtRisk.ALL;
}

/** A port that comes or goes has its zone flushed, and none of its connections goes on. */
function isRoutine({ scope }: Flush, tally: SignTally, { isPortZone }: DumpEvidence): boolean {
  if (!isWhole(scope) || scope.zone === undefined) return false;
  return tally.paired === 0 && isPortZone(scope.zone);
}

function absenceProvesNothing(flush: Flush, tally: SignTally, evidence: DumpEvidence): boolean {
  if (atRiskUnder(flush, evidence) === AtRisk.NONE) return true;
  return flush.strength !== 'proven' && tally.unlisted === tally.total;
}

/** A guess never outweighs a proof: neither a guessed limit, nor a NAT that may not be random. */
function livedThrough(
  flush: Flush,
  tally: SignTally,
  placement: Placement,
  evidence: DumpEvidence,
): boolean {
  if (flush.strength === 'proven' && placement === 'inside') return tally.surelyLived > 0;
  if (tally.rulesOutFlush) return true;
  if (flush.strength === 'proven' || tally.kept === 0 || tally.showsFlush(evidence.someLived))
    return false;
  return evidence.keptNat(flush.scope);
}

/** Sets a flush of this node against the tally of its scope. */
export function statusOf(flush: Flush, tally: SignTally, evidence: DumpEvidence): FlushStatus {
  const { timing, doubts } = evidence;
  const placement = placementOf(flush.time, timing);
  if (placement === 'outside') return 'outside';
  if (tally.total === 0) return 'no-entries';
  if (flush.scope.partial) return 'unconfirmed';
  if (doubts.some(isTwoNodes)) return 'unconfirmed';
  if (livedThrough(flush, tally, placement, evidence)) return 'lived-through';
  if (flush.strength === 'possible') return 'unconfirmed';
  if (isRoutine(flush, tally, evidence)) return 'routine';
  if (placement === 'inside') return 'linked';
  if (tally.paired === 0 && absenceProvesNothing(flush, tally, evidence)) return 'unconfirmed';
  return tally.fitsFlush(evidence.someLived) ? 'linked' : 'unconfirmed';
}

/** It goes with flows that are flagged on other grounds, but cannot be said to have hit them. */
export function isHint({ strength, scope, deleted }: Flush): boolean {
  return strength === 'possible' || (scope.partial === true && !deleted);
}
