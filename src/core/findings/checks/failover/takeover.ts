import { Match } from '../../../compare/pairing/matches';
import { pair, type Pairing } from '../../../compare/pairing/pairing';
import { progressOf, type Progress } from '../../../connections/connection';
import { SLACK } from '../../../connections/measures';
import { hasDrawnPort, refusesPickups } from '../../../connections/resumption';
import { isStuck } from '../../../connections/sockets';
import type { SnapshotSubject } from '../../../connections/subject';
import { untrackedSockets } from '../../../connections/untracked-sockets';
import { rowsWhere } from '../../../table/groups';
import { NONE } from '../../../table/row-index';
import { DNAT, Flag, isEstablishedTcp, isPickup, natOf, type Table } from '../../../table/table';
import { addressOf } from '../../../table/values';
import type { Arrival } from './moved-addresses';

/** What became of one node's open connections, on the node that may have taken them over. */
export interface Takeover {
  /** Rows of the old node's dump that the new one picked up, and that got no answer there. */
  pickedUp: number[];
  /** Rows that went through a moved address, and that the new node has no entry for. */
  stranded: number[];
  /** For the first of `pickedUp`, its row on the new node. */
  example?: number;
}

/** In seconds. Between dumps as close as this, the move may have come a moment before the second. */
const CLOSE_TOGETHER = 30;

const isOpen = (table: Table, row: number): boolean =>
  isEstablishedTcp(table, row) && !(table.flags[row] & Flag.UNREPLIED);

/** After a NAT the next hop sees other tuples. So the same tuples, before it, mean the same hop. */
function pickupOf({ before, after, successor, beforeMatch }: Pairing, old: number): number {
  const row = successor[old];
  if (beforeMatch[old] !== Match.ONE_TUPLE || row === NONE || !isPickup(after, row)) return NONE;
  const sameOriginal =
    before.original.src[old] === after.original.src[row] &&
    before.original.dst[old] === after.original.dst[row];
  return sameOriginal && natOf(before, old) ? row : NONE;
}

/** Was the old node's dump taken so long after the move that a fresh entry means traffic since? */
function isWellAfterMove(
  { snapshot: { context }, interval = Infinity }: SnapshotSubject,
  moved: readonly Arrival[],
): boolean {
  if (moved.some(({ address }) => context.network?.isLocal(address.address) !== false))
    return false;
  return interval > CLOSE_TOGETHER;
}

const isJustAnswered = ({ kind, seconds = 0 }: Progress): boolean =>
  kind === 'answered' && seconds < SLACK;

/** Tests a row of the old node: will its connection fail on the new one, which has no entry? */
function strandedTest(
  old: SnapshotSubject,
  next: SnapshotSubject,
  moved: readonly Arrival[],
): (row: number) => boolean {
  const { table, snapshot } = old;
  const { network } = next.snapshot.context;
  const addresses = new Set(moved.map(({ address }) => address.address));
  const subnets = new Set(moved.flatMap(({ address }) => network?.subnetOf(address.address) ?? []));
  const isStrict = refusesPickups(next.snapshot.context);
  const showsUse = isWellAfterMove(old, moved);

  return (row) => {
    const client = addressOf(table.original.src[row], table.texts);
    const dialled = addressOf(table.original.dst[row], table.texts);
    const seenAs = addressOf(table.reply.dst[row], table.texts);
    if (snapshot.context.network?.isLocal(client)) return false;
    if (!addresses.has(seenAs) && !addresses.has(dialled)) {
      // Its client's gateway moved, unless the client routes through this node's own address.
      const subnet = network?.subnetOf(client);
      if (!subnet || !subnets.has(subnet)) return false;
      if (showsUse && isJustAnswered(progressOf(old, row))) return false;
    }
    if (isStrict || natOf(table, row) & DNAT) return true;
    // With the same address and port, or with no NAT, the client's next packet mends it.
    const getsSameSource = seenAs === client || addresses.has(seenAs);
    return !getsSameSource || hasDrawnPort(table, row);
  };
}

export function takeoverOf(
  old: SnapshotSubject,
  next: SnapshotSubject,
  moved: readonly Arrival[],
): Takeover {
  const pairing = pair(old.table, next.table);
  const { before, after, beforeMatch, successor } = pairing;
  const open = rowsWhere(before.size, (row) => isOpen(before, row));
  const pickedUp = open.filter((row) => pickupOf(pairing, row) !== NONE);
  const example = pickedUp.length > 0 ? successor[pickedUp[0]] : undefined;
  if (moved.length === 0) return { pickedUp, stranded: [], example };

  // Synchronised state gives the same tuples, and an answer on the new node shows that it works.
  const hasEntry = (row: number): boolean =>
    beforeMatch[row] === Match.SAME_TUPLES ||
    (successor[row] !== NONE && !isPickup(after, successor[row]));
  const wouldFail = strandedTest(old, next, moved);
  const missing = open.filter((row) => !hasEntry(row) && pickupOf(pairing, row) === NONE);
  const sockets = untrackedSockets(next).of(before, missing);
  const stuck = new Set(sockets.filter(({ socket }) => isStuck(socket)).map(({ row }) => row));
  const stranded = missing.filter((row) => stuck.has(row) || wouldFail(row));
  return { pickedUp, stranded, example };
}
