// Follows one client's entries to one service through a node's dumps.
import { addTo } from '../../../base/lists';
import { hadPacket } from '../../../connections/earlier-rows';
import type { SnapshotSubject } from '../../../connections/subject';
import type { DumpSnapshot } from '../../../investigation/investigation';
import { groupRows, rowsByGroup, rowsWhere } from '../../../table/groups';
import { ESTABLISHED, hasPorts, STATES, TCP } from '../../../table/protocols';
import { keyOf, NONE, RowIndex, type Key } from '../../../table/row-index';
import { Flag, isLive, recode, type Table } from '../../../table/table';
import { Texts } from '../../../table/values';

export const FEWEST_DUMPS = 3;
/** Of a long series, this many are spread over its length. Each costs a pass over its table. */
const MOST_DUMPS = 5;
/** "Hardly any leave": this share of each dump's entries is still there in the last. */
const LEAST_STAYING = 0.9;

const HALF_CLOSED = [STATES.indexOf('CLOSE_WAIT'), STATES.indexOf('FIN_WAIT')];

/** Entries that have grown in number from each dump to the next. */
export interface Growth {
  /** In the latest dump. */
  rows: number[];
  /** The dumps over which it grew, and its size in each. */
  steps: { snapshot: DumpSnapshot; count: number }[];
  /** Of the entries of the dump before the latest, the share that has had a packet since. */
  shareInUse: number;
}

export const isHalfClosed = ({ state, protocol }: Table, row: number): boolean =>
  protocol[row] === TCP && HALF_CLOSED.includes(state[row]);

/** Closed connections and unanswered handshakes leave by themselves within two minutes. */
function holdsSocket(table: Table, row: number): boolean {
  if (table.protocol[row] !== TCP) return hasPorts(table.protocol[row]) && isLive(table, row);
  if (table.flags[row] & Flag.UNREPLIED) return false;
  return table.state[row] === ESTABLISHED || isHalfClosed(table, row);
}

function clientAndServiceKey(table: Table): Key {
  return keyOf(table, { ...table.original, sport: new Int32Array(table.size) });
}

/** A dump that lost its start or its end says nothing of how many entries there were. */
export function comparableDumps({ earlier }: SnapshotSubject): DumpSnapshot[] {
  const whole = earlier.filter(
    ({ dump }) => !dump.notSnapshot && (dump.partial?.kind ?? 'filtered') === 'filtered',
  );
  const taken = Math.min(whole.length, MOST_DUMPS - 1);
  return Array.from(
    { length: taken },
    (_, step) => whole[Math.floor((step * whole.length) / taken)],
  );
}

/** An earlier dump, in the codes of the latest. */
class EarlierDump {
  private readonly table: Table;
  /** By the first row of a group in the latest dump, that group's rows in this one. */
  private readonly groups = new Map<number, number[]>();

  constructor(snapshot: DumpSnapshot, latest: Table, firstRows: RowIndex) {
    const table = recode(snapshot.dump.table, new Texts(latest.texts));
    const open = Int32Array.from(rowsWhere(table.size, (row) => holdsSocket(table, row)));
    const firsts = firstRows.findAll(clientAndServiceKey(table), open);
    for (const [at, first] of firsts.entries())
      if (first !== NONE) addTo(this.groups, first, open[at]);
    this.table = table;
  }

  /** By source port, which is all that the entries of a group differ in. */
  rowsOf(firstRow: number): Map<number, number> {
    const { original } = this.table;
    return new Map(this.groups.get(firstRow)?.map((row) => [original.sport[row], row]));
  }

  countOf(firstRow: number): number {
    return this.groups.get(firstRow)?.length ?? 0;
  }
}

function shareOf<Item>(items: readonly Item[], test: (item: Item) => boolean): number {
  return items.length === 0 ? 1 : items.filter(test).length / items.length;
}

/**
 * After a flush, connections get their entries back one by one, as each next speaks. Then much of
 * what the growth gained since one of its steps was there before that step.
 */
function withoutReturned(
  growths: Growth[],
  subject: SnapshotSubject,
  firstRows: RowIndex,
): Growth[] {
  const { table, earlier } = subject;
  const returned = new Set<Growth>();
  for (const [at, before] of growths.length > 0 ? earlier.entries() : []) {
    const dump = new EarlierDump(before, table, firstRows);
    for (const growth of growths) {
      const { rows, steps } = growth;
      const next = steps.find(({ snapshot }) => earlier.indexOf(snapshot) > at);
      if (!next || dump.countOf(rows[0]) <= next.count) continue;
      const ports = dump.rowsOf(rows[0]);
      const held = rows.filter((row) => ports.has(table.original.sport[row])).length;
      if (2 * (held - next.count) >= rows.length - next.count) returned.add(growth);
    }
  }
  return growths.filter((growth) => !returned.has(growth));
}

export function growthsIn(subject: SnapshotSubject, fewestEntries: number): Growth[] {
  const { table, snapshot } = subject;
  const { src, dst, dport, sport } = table.original;
  const groups = groupRows(table.size, [src, dst, dport, table.protocol, table.zone], (row) =>
    holdsSocket(table, row),
  );
  const large = [
    ...rowsByGroup(groups, (row) => groups.sizes[groups.of[row]] >= fewestEntries).values(),
  ];
  const firstRows = new RowIndex(clientAndServiceKey(table), large.length);
  for (const [first] of large) firstRows.add(first);

  let growths = large.map((rows): Growth => ({
    rows,
    steps: [{ snapshot, count: rows.length }],
    shareInUse: 0,
  }));
  const ended: Growth[] = [];
  for (const before of comparableDumps(subject).reverse()) {
    if (growths.length === 0) break;
    const earlier = new EarlierDump(before, table, firstRows);
    const grewFrom = ({ rows, steps, shareInUse }: Growth): Growth | undefined => {
      const count = earlier.countOf(rows[0]);
      if (count >= steps[0].count) return undefined;
      const then = [...earlier.rowsOf(rows[0])];
      const now = new Map(rows.map((row) => [sport[row], row]));
      if (shareOf(then, ([port]) => now.has(port)) < LEAST_STAYING) return undefined;
      const inUse = shareOf(then, ([port, old]) => {
        const row = now.get(port);
        return row !== undefined && hadPacket({ snapshot: before, row: old }, { snapshot, row });
      });
      return {
        rows,
        steps: [{ snapshot: before, count }, ...steps],
        shareInUse: steps.length === 1 ? inUse : shareInUse,
      };
    };
    growths = growths.flatMap((growth) => {
      const longer = grewFrom(growth);
      if (!longer) ended.push(growth);
      return longer ?? [];
    });
  }
  const grown = [...ended, ...growths].filter(({ steps }) => steps.length >= FEWEST_DUMPS);
  return withoutReturned(grown, subject, firstRows);
}
