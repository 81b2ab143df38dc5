import { addTo } from '../../../base/lists';
import { FEW, UNLIKELY } from '../../../connections/measures';
import type { SnapshotSubject } from '../../../connections/subject';
import type { Groups } from '../../../table/groups';
import { NONE } from '../../../table/hash-table';
import { extra, hasExtra } from '../../../table/table';

/** How many flows in a row must miss one of so many backends before chance is ruled out. */
function flowsNeeded(backendCount: number): number {
  const byChance = Math.ceil(Math.log(UNLIKELY) / Math.log(1 - 1 / backendCount));
  return Math.max(FEW, byChance);
}

/** By backend that enough younger flows to its service have missed: its youngest flow's age. */
export function unusedBackends(
  { table, services }: SnapshotSubject,
  backends: Groups,
): Map<number, number> {
  const youngest = new Map<number, number>();
  if (!hasExtra(table, 'age')) return youngest;
  const agesByService = new Map<number, number[]>();
  for (let row = 0; row < table.size; row++) {
    const backend = backends.of[row];
    const age = backend === NONE ? undefined : extra(table, 'age', row);
    if (age === undefined) continue;
    youngest.set(backend, Math.min(youngest.get(backend) ?? age, age));
    addTo(agesByService, services.of[row], age);
  }
  for (const ages of agesByService.values()) ages.sort((a, b) => a - b);
  const backendCounts = new Int32Array(services.sizes.length);
  for (const row of backends.first) backendCounts[services.of[row]]++;

  const isMissed = ([backend, age]: [number, number]): boolean => {
    const service = services.of[backends.first[backend]];
    const lastNeeded = agesByService.get(service)?.[flowsNeeded(backendCounts[service]) - 1];
    return lastNeeded !== undefined && lastNeeded < age;
  };
  return new Map([...youngest].filter(isMissed));
}
