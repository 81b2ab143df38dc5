import { addTo } from '../base/lists';
import { isHalfOrMore, SEVERAL } from '../connections/measures';
import { rank } from '../logs/flush';
import { isWhole, scopeKey } from '../table/scope';
import type { Comparison } from './comparison';
import { isHint } from './links/status';
import type { JudgedFlush } from './verdicts/judged-flushes';

const byStrength = (a: JudgedFlush, b: JudgedFlush): number => rank(b.strength) - rank(a.strength);

function byExplanation([a]: JudgedFlush[], [b]: JudgedFlush[]): number {
  return (
    Number(isHint(a)) - Number(isHint(b)) ||
    b.flagged - a.flagged ||
    byStrength(a, b) ||
    Number(!a.time) - Number(!b.time)
  );
}

const byReach = (a: JudgedFlush, b: JudgedFlush): number =>
  byStrength(a, b) ||
  Number(isWhole(b.scope)) - Number(isWhole(a.scope)) ||
  Number(a.scope.partial ?? false) - Number(b.scope.partial ?? false);

/** Where events were lost, one sweep of a scope leaves several bursts. Each is a sample of it. */
function actOf(flush: JudgedFlush, sweeps: readonly JudgedFlush[]): JudgedFlush {
  const isSameAct = ({ deleted, scope }: JudgedFlush): boolean =>
    deleted?.portid === flush.deleted?.portid &&
    deleted?.untagged === flush.deleted?.untagged &&
    (scopeKey(scope) === scopeKey(flush.scope) ||
      (isWhole(scope) && (scope.zone ?? flush.scope.zone) === (flush.scope.zone ?? scope.zone)));
  return sweeps.find(isSameAct) ?? flush;
}

/** OVN makes the entries of a router or switch again by itself, so harm in the host's zone comes first. */
export function followsHost({ linked, zoneNames }: Comparison, { scope }: JudgedFlush): boolean {
  if (!scope.zone || zoneNames.isPortZone(scope.zone) !== false) return false;
  return [...linked.byIndex.values()].some(
    (other) => other.scope.zone === 0 && other.flagged > 0 && !isHint(other),
  );
}

/**
 * The linked flushes by scope, those that explain most first. Within a scope, the strongest and
 * then the latest is first.
 */
export function causesOf(comparison: Comparison): JudgedFlush[][] {
  const { linked } = comparison;
  const byScope = new Map<string | JudgedFlush, JudgedFlush[]>();
  const flushes = [...linked.byIndex.values()];
  const sweeps = flushes
    .filter(({ deleted, scope }) => deleted && !scope.partial)
    .sort((a, b) => Number(isWhole(b.scope)) - Number(isWhole(a.scope)));
  for (const flush of flushes) {
    const key = flush.deleted ? actOf(flush, sweeps) : `${scopeKey(flush.scope)} ${isHint(flush)}`;
    addTo(byScope, key, flush);
  }
  const follows = ([flush]: JudgedFlush[]): number =>
    Number(isHint(flush) || followsHost(comparison, flush));
  return [...byScope.values()]
    .map((same) => same.reverse().sort(byReach))
    .sort((a, b) => follows(a) - follows(b) || byExplanation(a, b));
}

/** With this many deletions at once, it is no proxy's routine cleaning, however large the table. */
const MANY_DELETIONS = 1000;

/** Worth telling even if no connection is seen to be harmed. */
export function isSweeping({ before }: Comparison, { scope, deleted }: JudgedFlush): boolean {
  if (isWhole(scope)) return true;
  const count = deleted?.count ?? 0;
  return count >= MANY_DELETIONS || (count >= SEVERAL && isHalfOrMore(count, before.table.size));
}
