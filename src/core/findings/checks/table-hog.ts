import { equals } from '../../base/condition';
import { joined, say } from '../../base/sentence';
import { entries, percent } from '../../base/words';
import { addressWords } from '../../connections/end-words';
import { isMost } from '../../connections/measures';
import type { SnapshotSubject } from '../../connections/subject';
import { rowsWhere } from '../../table/groups';
import { addressOf } from '../../table/values';
import { NEEDS } from '../engine/needs';
import { onNodes } from '../engine/tally-words';
import type { Check, Observation } from '../finding';

const CODE = 'table-hog';

/** In a smaller table one busy client easily holds half, and does no harm. */
const LARGE_TABLE = 1000;
const ROLES = { src: 'Client', dst: 'Destination' };

const NEXT = joined('check-hog', [
  'That is normal for a proxy or the node itself. ',
  'Otherwise look for a retry loop, a scan or connections that are never reused.',
]);

/** The only value that can fill more than half of a column, by Boyer and Moore's vote. */
function majorityCandidate(column: Int32Array): number {
  let candidate = 0;
  let lead = 0;
  for (let row = 0; row < column.length; row++) {
    if (lead === 0) candidate = column[row];
    lead += column[row] === candidate ? 1 : -1;
  }
  return candidate;
}

function hogIn({ snapshot, table }: SnapshotSubject, field: 'src' | 'dst'): Observation[] {
  const column = table.original[field];
  const candidate = majorityCandidate(column);
  const rows = rowsWhere(table.size, (row) => column[row] === candidate);
  if (!isMost(rows.length, table.size)) return [];
  const address = addressOf(candidate, table.texts);
  const hog = [`${ROLES[field]} `, ...addressWords(snapshot, address)];
  const amount = `${entries(rows.length)}, ${percent(rows.length, table.size)} of the table`;
  return [
    {
      severity: 'info',
      describe: (tally) => say(CODE)`${hog} holds ${amount}${onNodes(tally)}.`,
      next: NEXT,
      entries: [{ snapshot, rows }],
      filter: equals(field, address),
    },
  ];
}

function run(subject: SnapshotSubject): Observation[] {
  if (!subject.whole || subject.table.size < LARGE_TABLE) return [];
  return [...hogIn(subject, 'src'), ...hogIn(subject, 'dst')];
}

export const tableHog: Check = {
  code: CODE,
  title: 'One address that holds most of the table',
  scope: 'snapshot',
  needs: [NEEDS.wholeDump],
  run,
};
