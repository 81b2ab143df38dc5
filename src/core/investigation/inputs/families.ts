// Before 1.4.7 conntrack lists one address family at a time, so collectors save a file for each.
import { filePart, say, type Sentence } from '../../base/sentence';
import type { Source } from '../../base/source';
import { isIpv6, type Table } from '../../table/table';
import { folderOf } from '../sorting/draft';
import { stemOf } from '../sorting/path-words';
import { nameOf, type ReadFile } from './read-file';

const IPV6_SUFFIX = /[-_.]?(?:ip)?v?6$/;
const IPV4_SUFFIX = /[-_.]?(?:ip)?v?4$/;

export interface FamilyPair {
  first: ReadFile;
  /** The one with the IPv6 entries. */
  second: ReadFile;
  /** The first lists them too. */
  isRepeat: boolean;
  /** Why the second is no dump of its own. */
  why: Sentence;
}

function countIpv6(table: Table): number {
  let count = 0;
  for (let row = 0; row < table.size; row++) if (isIpv6(table, row)) count++;
  return count;
}

function pairOf(second: ReadFile, files: readonly ReadFile[]): FamilyPair | undefined {
  const stem = stemOf(nameOf(second));
  const table = second.content?.reading?.table;
  if (!table || !IPV6_SUFFIX.test(stem) || countIpv6(table) < table.size) return undefined;
  const first = files.find(
    (file) =>
      file !== second &&
      folderOf(file) === folderOf(second) &&
      stemOf(nameOf(file)).replace(IPV4_SUFFIX, '') === stem.replace(IPV6_SUFFIX, ''),
  );
  const reading = first?.content?.reading;
  if (!first || !reading) return undefined;
  // Two numbered dumps of an IPv6 node are no pair.
  const ipv6 = countIpv6(reading.table);
  if (ipv6 > 0 && /\d$/.test(stemOf(nameOf(first)))) return undefined;

  const name = filePart(first.source.name);
  const isRepeat = ipv6 > 0 || table.size === 0;
  const why = isRepeat
    ? say('repeated')`It adds nothing to ${name}.`
    : say('joined')`It was read as the rest of ${name}, from line ${reading.lines + 1} on.`;
  return { first, second, isRepeat, why };
}

export function pairFamilies(files: readonly ReadFile[]): FamilyPair[] {
  const loose = files.filter(({ role, content }) => !role && content?.reading);
  return loose.flatMap((file) => pairOf(file, loose) ?? []);
}

export function joinedSource({ first, second }: FamilyPair): Source {
  return { ...first.source, name: `${first.source.name}+${nameOf(second)}`, sequel: second.source };
}
