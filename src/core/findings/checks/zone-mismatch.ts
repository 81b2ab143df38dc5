import { allOf, anyOf, equals, is } from '../../base/condition';
import { grouped } from '../../base/lists';
import { joined, say } from '../../base/sentence';
import { counted, plural } from '../../base/words';
import { straysIn } from '../../connections/strays';
import type { SnapshotSubject } from '../../connections/subject';
import { zoneAt } from '../../table/table';
import { onNodes } from '../engine/tally-words';
import { NEEDS } from '../engine/needs';
import type { Check, Observation } from '../finding';

const CODE = 'zone-mismatch';

const NEXT = joined('join-zones', [
  'Put both directions in one zone: ',
  'look at the CT --zone rules or ct(zone=…) actions on the way back.',
]);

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
  const strays = subject.shared(straysIn).flatMap((stray) => (stray.kind === 'zone' ? stray : []));
  return grouped(strays, ({ row, entry }) => `${zone[row]} ${zone[entry]}`).map((alike) => {
    const rows = alike.map(({ row }) => row);
    return observe(subject, rows, alike[0].entry);
  });
}

export const zoneMismatch: Check = {
  code: CODE,
  title: 'Two directions tracked in different zones',
  scope: 'snapshot',
  wants: [NEEDS.flags, NEEDS.wholeDump],
  run,
};
