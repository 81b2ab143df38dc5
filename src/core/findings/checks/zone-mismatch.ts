import { allOf, anyOf, equals, is } from '../../base/condition';
import { addTo } from '../../base/lists';
import { joined, say } from '../../base/sentence';
import { counted, plural } from '../../base/words';
import type { SnapshotSubject } from '../../connections/subject';
import { rowsWhere } from '../../table/groups';
import { keyOf, NONE, RowIndex } from '../../table/row-index';
import { Flag, zoneAt, type Table } from '../../table/table';
import { onNodes } from '../engine/tally-words';
import type { Check, Observation } from '../finding';

const CODE = 'zone-mismatch';

const NEXT = joined('join-zones', [
  'Put both directions in one zone: ',
  'look at the CT --zone rules or ct(zone=…) actions on the way back.',
]);

/** By unanswered row: the unanswered row in another zone that its replies made. */
function mirrorImages(table: Table): Map<number, number> {
  const { size, flags, zone, original, reply } = table;
  const unanswered = rowsWhere(
    size,
    (row) => (flags[row] & Flag.UNREPLIED) !== 0 && original.sport[row] >= 0,
  );
  const inAnyZone = { ...table, zone: new Int32Array(size) };
  const byOriginal = new RowIndex(keyOf(inAnyZone, original), unanswered.length);
  for (const row of unanswered) byOriginal.add(row);
  const replyKey = keyOf(inAnyZone, reply);
  const mirrors = new Map<number, number>();
  for (const row of unanswered) {
    const mirror = byOriginal.find(replyKey, row);
    // Untranslated entries find each other, and the pair counts once.
    const isCounted = mirrors.get(mirror) === row;
    if (mirror !== NONE && zone[mirror] !== zone[row] && !isCounted) mirrors.set(row, mirror);
  }
  return mirrors;
}

function observe(
  { snapshot, table }: SnapshotSubject,
  rows: number[],
  mirror: number,
): Observation {
  const zone = zoneAt(table, rows[0]);
  const otherZone = zoneAt(table, mirror);
  return {
    severity: 'warning',
    cause: `${zone} ${otherZone}`,
    describe: (tally) =>
      joined(CODE, [
        `${counted(tally.count, 'flow')} ${plural(tally.count, 'is', 'are')} tracked `,
        `one way in zone ${zone} and the other way in zone ${otherZone}`,
        onNodes(tally),
        ', so neither entry ever sees an answer.',
      ]),
    next: NEXT,
    entries: [{ snapshot, rows }],
    related: [{ snapshot, row: mirror, why: say('mirror')`Its mirror image in zone ${otherZone}` }],
    filter: allOf(is('unreplied'), anyOf(equals('zone', zone), equals('zone', otherZone))),
  };
}

function run(subject: SnapshotSubject): Observation[] {
  const { zone } = subject.table;
  const pairsByZones = new Map<string, { row: number; mirror: number }[]>();
  for (const [row, mirror] of mirrorImages(subject.table)) {
    addTo(pairsByZones, `${zone[row]} ${zone[mirror]}`, { row, mirror });
  }
  return [...pairsByZones.values()].map((pairs) => {
    const rows = pairs.map(({ row }) => row);
    return observe(subject, rows, pairs[0].mirror);
  });
}

export const zoneMismatch: Check = {
  code: CODE,
  title: 'Two directions tracked in different zones',
  scope: 'snapshot',
  run,
};
