import type { Limits } from '../../connections/limits';
import { TIME_WAIT } from '../../table/protocols';
import { scopeTest, type Scope } from '../../table/scope';
import type { Table } from '../../table/table';
import type { Texts } from '../../table/values';
import type { Pairing } from '../pairing/pairing';

/** With fewer, a gap among their ages is chance. */
const ENOUGH_TIME_WAITS = 10;
/** In seconds. In a scope that is busy enough, the oldest is this near to the limit. */
const NEAR_THE_LIMIT = 10;
/** In seconds. The oldest must be this much younger than it was in the first dump. */
const CLEARLY_YOUNGER = 20;

function oldestTimeWait(
  table: Table,
  scope: Scope,
  texts: Texts,
  limit: number,
): number | undefined {
  const covers = scopeTest(scope, table, texts);
  let count = 0;
  let least = limit;
  for (let row = 0; row < table.size; row++) {
    if (table.state[row] !== TIME_WAIT || table.timeout[row] < 0 || !covers(row)) continue;
    count++;
    least = Math.min(least, table.timeout[row]);
  }
  return count >= ENOUGH_TIME_WAITS ? limit - least : undefined;
}

/**
 * Seconds from a flush to the second dump. A busy scope has TIME_WAIT entries of every age up to
 * their limit. If the oldest is young, that is the age of the flush.
 */
export function flushAge(
  { before, after, texts }: Pairing,
  scope: Scope,
  limits: Limits,
): number | undefined {
  const limit = limits.of('timeWait').least;
  const was = oldestTimeWait(before, scope, texts, limit);
  if (was === undefined || was < limit - NEAR_THE_LIMIT) return undefined;
  const is = oldestTimeWait(after, scope, texts, limit);
  return is !== undefined && is < was - CLEARLY_YOUNGER ? is : undefined;
}
