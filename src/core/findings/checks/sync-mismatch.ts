// Nodes that synchronise their state hold the same connections, and must give them the same NAT.
import { hostPart, joined, say, type Sentence } from '../../base/sentence';
import { counted, plural } from '../../base/words';
import { pair } from '../../compare/pairing/pairing';
import { isHalfOrMore, isMost, SEVERAL } from '../../connections/measures';
import { SnapshotSubject, Subject } from '../../connections/subject';
import { rowsWhere } from '../../table/groups';
import { NONE } from '../../table/hash-table';
import { isAssured, isLive, natOf, sameTuple, type Table } from '../../table/table';
import { NEEDS, overall } from '../engine/needs';
import type { Check, Observation, Tally } from '../finding';

const CODE = 'sync-mismatch';
/** Each pair of nodes costs a pairing, and state is shared among few. */
const MOST_NODES = 4;

const NEXT = joined('check-sync', [
  'Check that both run the same version of conntrackd, on machines of the same byte order, ',
  'and that only one of them forwards. Then synchronise again with conntrackd -n.',
]);
const ON_OTHER = say('same-connection')`The same connection on the other node`;

function betweenNodes(first: SnapshotSubject, second: SnapshotSubject): Observation[] {
  const { before, after, successor } = pair(first.table, second.table);
  const isShared = (row: number): boolean =>
    successor[row] !== NONE && sameTuple(before.original, row, after.original, successor[row]);
  const shared = rowsWhere(before.size, (row) => isShared(row) && natOf(before, row) !== 0);
  const translatedIn = (table: Table): number =>
    rowsWhere(table.size, (row) => natOf(table, row) !== 0).length;
  // Hosts that merely have the same private networks share a tuple now and then.
  if (!isMost(shared.length, Math.max(translatedIn(before), translatedIn(after)))) return [];

  // A node that only watches a connection has no NAT for it, and one that took it over has a pickup.
  const differs = (row: number): boolean => {
    const other = successor[row];
    const areOpen = [isAssured(before, row), isAssured(after, other), isLive(before, row)];
    const isOtherNat =
      natOf(after, other) !== 0 && !sameTuple(before.reply, row, after.reply, other);
    return isOtherNat && areOpen.every(Boolean);
  };
  const rows = shared.filter(differs);
  if (rows.length === 0) return [];
  const nodes = say('nodes')`${hostPart(first.node.name)} and ${hostPart(second.node.name)}`;
  const describe = ({ count }: Tally): Sentence =>
    joined(CODE, [
      nodes,
      ` hold ${counted(count, 'connection')} with different NAT. `,
      `${plural(count, 'It breaks', 'They break')} when one takes over from the other.`,
    ]);
  return [
    {
      severity: rows.length >= SEVERAL ? 'warning' : 'info',
      describe,
      next: NEXT,
      entries: [{ snapshot: first.snapshot, rows }],
      related: [{ snapshot: second.snapshot, row: successor[rows[0]], why: ON_OTHER }],
    },
  ];
}

/** Tables that mirror each other are about as large. */
const mayMirror = (a: SnapshotSubject, b: SnapshotSubject): boolean =>
  isHalfOrMore(a.table.size, b.table.size) && isHalfOrMore(b.table.size, a.table.size);

function run({ latest }: Subject): Observation[] {
  return latest.flatMap((first, at) =>
    latest
      .slice(at + 1)
      .filter((second) => mayMirror(first, second))
      .flatMap((second) => betweenNodes(first, second)),
  );
}

const FEW_NODES = overall(
  say(
    'needs-few-nodes',
  )`a diagnosis of only the nodes that share their state, ${MOST_NODES} at most`,
  ({ latest }) => latest.length <= MOST_NODES,
);

export const syncMismatch: Check = {
  code: CODE,
  title: 'A standby that holds another NAT',
  scope: 'investigation',
  harmlessSoFar: true,
  needs: [NEEDS.otherNode, FEW_NODES],
  run,
};
