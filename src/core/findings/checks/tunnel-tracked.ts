import { allOf, equals, is } from '../../base/condition';
import { joined, say } from '../../base/sentence';
import { counted, entries, percent } from '../../base/words';
import { isTunnel, TUNNELS } from '../../connections/ends';
import type { SnapshotSubject } from '../../connections/subject';
import { groupRows, rowsByGroup } from '../../table/groups';
import { onNodes } from '../engine/tally-words';
import { NEEDS } from '../engine/needs';
import type { Check, Observation, Tally } from '../finding';

const CODE = 'tunnel-tracked';

const LARGE_SHARE = 1 / 4;

function observe({ snapshot, table, whole }: SnapshotSubject, rows: number[]): Observation {
  const port = table.original.dport[rows[0]];
  const packets = `${TUNNELS.get(port)} outer packets (UDP port ${port})`;
  const share = whole ? `, ${percent(rows.length, table.size)} of the table` : '';
  const amount = ({ count, nodes }: Tally): string =>
    nodes.length > 1 ? counted(count, 'flow') : `${entries(rows.length)}${share}`;
  return {
    severity: whole && rows.length >= table.size * LARGE_SHARE ? 'warning' : 'info',
    cause: String(port),
    describe: (tally) => say(CODE)`${packets} are tracked${onNodes(tally)}: ${amount(tally)}.`,
    next: joined('untrack-tunnel', [
      'Each inner flow makes outer entries that are never answered. ',
      `A NOTRACK rule for UDP port ${port} in the raw table keeps them out.`,
    ]),
    entries: [{ snapshot, rows }],
    filter: allOf(is('udp'), equals('dport', port)),
  };
}

function run(subject: SnapshotSubject): Observation[] {
  const { table } = subject;
  const { size, original } = table;
  const isOuter = (row: number): boolean => isTunnel(table, row);
  const tunnels = rowsByGroup(groupRows(size, [original.dport], isOuter));
  return [...tunnels.values()].map((rows) => observe(subject, rows));
}

export const tunnelTracked: Check = {
  code: CODE,
  title: 'Tunnel packets that fill the table',
  harmlessSoFar: true,
  scope: 'snapshot',
  wants: [NEEDS.wholeDump],
  run,
};
