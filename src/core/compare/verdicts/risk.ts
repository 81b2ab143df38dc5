import { countIn, groupRows } from '../../table/groups';
import { ESTABLISHED } from '../../table/protocols';
import { NONE } from '../../table/row-index';
import { extra, type Table } from '../../table/table';
import type { DumpEvidence } from '../evidence/evidence';
import { Sign } from '../evidence/signs';
import { VerdictCode } from './verdicts';

/** Requests and transfers are over sooner. What is older, or idles longer, is being held open. */
const LONG_LIVED_SECONDS = 30;
/** Set by judgement and not fitted: broken neighbours say the most, and a flow's age the least. */
const WEIGHTS = { lasting: 0.35, neighbours: 0.45, longLived: 0.2 };
/** Only about a quarter of the connections that break are seen broken. The rest leave no entry. */
const BROKEN_PER_SEEN = 4;
/** Other protocols rarely notice another NAT, and a handshake is simply tried again. */
const LEAST = { expirable: 0, other: 0.01, established: 0.02 };

const TRANSLATED_TCP = Sign.TCP | Sign.TRANSLATED;

/**
 * For each at-risk row, from 0 to 1, how much suggests that it was alive at the flush and broke.
 * It orders flows and is no probability. A service whose entries are mostly closing is one of
 * short requests; one whose flows were seen broken is not.
 */
export function riskScores(
  before: Table,
  { signs, timing }: DumpEvidence,
  verdicts: Uint8Array,
): Float32Array {
  const scores = new Float32Array(before.size);
  if (!verdicts.includes(VerdictCode.AT_RISK)) return scores;
  const { size, original, zone, state } = before;
  const isTranslatedTcp = (row: number): boolean =>
    (signs[row] & TRANSLATED_TCP) === TRANSLATED_TCP;
  const services = groupRows(size, [zone, original.dst, original.dport], isTranslatedTcp);
  const live = countIn(services, (row) => (signs[row] & Sign.LIVE) !== 0);
  const broken = countIn(services, (row) => verdicts[row] === VerdictCode.BROKEN);

  function scoreOf(row: number): number {
    const service = services.of[row];
    if (service === NONE || (state[row] >= 0 && state[row] !== ESTABLISHED)) {
      return signs[row] & Sign.EXPIRABLE ? LEAST.expirable : LEAST.other;
    }
    const age = Math.max(timing.limits.idleTime(before, row), extra(before, 'age', row) ?? 0);
    const lasting = live[service] / services.sizes[service];
    const neighbours = Math.min(1, (BROKEN_PER_SEEN * broken[service]) / live[service]);
    const longLived = age >= LONG_LIVED_SECONDS ? WEIGHTS.longLived : 0;
    const score = WEIGHTS.lasting * lasting + WEIGHTS.neighbours * neighbours + longLived;
    return Math.max(LEAST.established, score);
  }

  for (let row = 0; row < size; row++) {
    if (verdicts[row] === VerdictCode.AT_RISK) scores[row] = scoreOf(row);
  }
  return scores;
}
