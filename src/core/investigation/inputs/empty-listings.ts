// Both tools print nothing where there are no rules, so only the file's name says what it is.
import { grouped } from '../../base/lists';
import type { Family } from '../../context/network/prefix';
import type { InputRecord } from '../investigation';
import type { ReadFile } from './read-file';

const LISTINGS: [name: RegExp, families: Family[]][] = [
  [/nft.*ruleset/, [4, 6]],
  [/iptables[-_]save/, [4]],
  [/ip6tables[-_]save/, [6]],
];

/** An empty listing serves the one snapshot of its folder. `records` has one for each of `files`. */
export function withEmptyListings(
  records: readonly InputRecord[],
  files: readonly ReadFile[],
): InputRecord[] {
  const result = [...records];
  for (const folder of grouped(files.keys(), (at) => files[at].trail.slice(0, -1).join('/'))) {
    const snapshots = [...new Set(folder.flatMap((at) => records[at].snapshots))];
    if (snapshots.length !== 1) continue;
    for (const at of folder.filter((each) => files[each].isEmpty)) {
      const listsNoRulesOf = LISTINGS.find(([name]) =>
        name.test(files[at].trail.at(-1) ?? ''),
      )?.[1];
      if (listsNoRulesOf)
        result[at] = {
          ...records[at],
          takenFor: ['rules'],
          snapshots,
          listsNoRulesOf,
          unused: undefined,
        };
    }
  }
  return result;
}
