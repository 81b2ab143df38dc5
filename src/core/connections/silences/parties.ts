import type { DumpSnapshot } from '../../investigation/investigation';
import { rowsWhere } from '../../table/groups';
import { KeyMap } from '../../table/key-map';
import { hasReply, isEstablishedTcp, recode, type Table } from '../../table/table';
import { EMPTY, Texts } from '../../table/values';
import { clockOf } from '../clock';
import { replyCounts } from '../reply-counts';
import type { SnapshotSubject, Subject } from '../subject';
import { isOverdue, lagOf, lastHop, type Waiting } from '../waiting';

/**
 * What waiting connections can have in common: one port of a server, a whole server, one client
 * of one port, or the source address that servers see, which is the client's or that of its SNAT.
 */
export type SuspectKind = 'backend' | 'host' | 'pair' | 'source';

export interface Suspect {
  kind: SuspectKind;
  /** Overdue or in flight. */
  waiting: Waiting[];
  /** Seconds since its last answer; `Infinity` if no entry shows one. */
  lastAnswer: number;
  /** Its entries that show an answer within `RECENT`. */
  recentAnswers: number;
  /** Its idle entries that will soon fall to where they look like unacknowledged ones. */
  ageing: number;
}

/** In seconds. What began or was answered longer ago says little of now. */
export const RECENT = 60;

const COLUMNS: Readonly<Record<SuspectKind, (table: Table) => Int32Array[]>> = {
  backend: ({ reply, protocol }) => [reply.src, reply.sport, protocol],
  host: ({ reply }) => [reply.src],
  pair: ({ reply, protocol }) => [reply.dst, reply.src, reply.sport, protocol],
  source: ({ reply }) => [reply.dst],
};
const WIDEST_KEY = 4;
const SIEVE_MASK = 0xffff;
const NO_ANSWER = -1;

/** By row, how many seconds ago it showed an answer. */
function answersIn(own: SnapshotSubject): Int32Array {
  const clock = clockOf(own.snapshot);
  const answers = new Int32Array(own.table.size);
  for (let row = 0; row < answers.length; row++) answers[row] = clock.answeredAgo(row) ?? NO_ANSWER;
  for (const row of own.shared(replyCounts).answered) answers[row] = 0;
  return answers;
}

/**
 * The suspects of one kind. Their keys are codes, as a million entries are looked up among them.
 */
class Lineup {
  readonly suspects: Suspect[] = [];
  private readonly numbers = new KeyMap();
  /** By the low bits of an address, whether a suspect may have it. It spares most rows a lookup. */
  private readonly sieve = new Uint8Array(SIEVE_MASK + 1);
  private readonly key = new Int32Array(WIDEST_KEY);
  private readonly columns: ReadonlyMap<DumpSnapshot, Int32Array[]>;

  /** In all the tables, equal codes mean equal addresses. */
  constructor(
    private readonly kind: SuspectKind,
    tables: ReadonlyMap<DumpSnapshot, Table>,
  ) {
    this.columns = new Map(
      [...tables].map(([snapshot, table]) => [snapshot, COLUMNS[kind](table)]),
    );
  }

  /** Takes in each suspect that at least `fewest` of the connections are overdue with. */
  gather(waiting: readonly Waiting[], fewest: number): void {
    const overdue = new KeyMap();
    for (const connection of waiting) {
      if (!isOverdue(connection)) continue;
      const width = this.setKeyOf(connection);
      const count = (overdue.get(this.key, width) ?? 0) + 1;
      overdue.set(this.key, width, count);
      if (count !== fewest) continue;
      this.sieve[this.key[0] & SIEVE_MASK] = 1;
      this.numbers.set(this.key, width, this.suspects.length);
      this.suspects.push({
        kind: this.kind,
        waiting: [],
        lastAnswer: Infinity,
        recentAnswers: 0,
        ageing: 0,
      });
    }
    if (this.suspects.length === 0) return;
    for (const connection of waiting)
      this.suspectOfKey(this.setKeyOf(connection))?.waiting.push(connection);
  }

  /** Notes the signs of life that one node's entries give. */
  hear(own: SnapshotSubject, lag: number): void {
    const { snapshot, table } = own;
    const columns = this.columns.get(snapshot);
    if (!columns || this.suspects.length === 0) return;
    const cap = clockOf(snapshot).limits.unacknowledged;
    const answers = own.shared(answersIn);
    const [addresses] = columns;
    for (let row = 0; row < table.size; row++) {
      const ago = answers[row];
      if (ago === NO_ANSWER || !this.sieve[addresses[row] & SIEVE_MASK]) continue;
      const suspect = this.suspectOfKey(this.setKey(columns, row));
      if (!suspect) continue;
      suspect.lastAnswer = Math.min(suspect.lastAnswer, ago + lag);
      if (ago + lag <= RECENT) suspect.recentAnswers++;
      const timeout = table.timeout[row];
      if (timeout > cap && timeout <= 2 * cap && isEstablishedTcp(table, row)) suspect.ageing++;
    }
  }

  private setKeyOf(connection: Waiting): number {
    const { snapshot, row } = lastHop(connection);
    return this.setKey(this.columns.get(snapshot) ?? [], row);
  }

  /** Returns the key's width. */
  private setKey(columns: readonly Int32Array[], row: number): number {
    for (let at = 0; at < columns.length; at++) this.key[at] = columns[at][row];
    return columns.length;
  }

  private suspectOfKey(width: number): Suspect | undefined {
    const number = this.numbers.get(this.key, width);
    return number === undefined ? undefined : this.suspects[number];
  }
}

/** Of one kind, all that `fewest` overdue connections have in common, with its signs of life. */
export function suspectsOf(
  kind: SuspectKind,
  waiting: readonly Waiting[],
  fewest: number,
  subject: Subject,
): Suspect[] {
  const lineup = new Lineup(kind, subject.shared(tablesWithSharedCodes));
  lineup.gather(waiting, fewest);
  for (const own of subject.latest) lineup.hear(own, lagOf(own.snapshot, subject));
  return lineup.suspects;
}

/** An entry that was trimmed to one tuple is gathered on what it dialled. */
function withReplies(table: Table): Table {
  const trimmed = table.reply.src.includes(EMPTY)
    ? rowsWhere(table.size, (row) => !hasReply(table, row))
    : [];
  if (trimmed.length === 0) return table;
  const filled = (own: Int32Array, mirror: Int32Array): Int32Array => {
    const column = own.slice();
    for (const row of trimmed) column[row] = mirror[row];
    return column;
  };
  const { original, reply } = table;
  const src = filled(reply.src, original.dst);
  const dst = filled(reply.dst, original.src);
  return { ...table, reply: { ...reply, src, dst, sport: filled(reply.sport, original.dport) } };
}

function tablesWithSharedCodes({ latest }: Subject): Map<DumpSnapshot, Table> {
  const texts = new Texts();
  const shared = (table: Table): Table => (latest.length === 1 ? table : recode(table, texts));
  return new Map(latest.map(({ snapshot, table }) => [snapshot, shared(withReplies(table))]));
}
