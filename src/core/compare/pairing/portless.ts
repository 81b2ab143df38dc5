import { addTo } from '../../base/lists';
import { hasPorts } from '../../table/protocols';
import type { Table } from '../../table/table';
import { ABSENT } from '../../table/values';
import { Match, type Matches } from './matches';

// XML and `-o save` leave out ICMP ids, and OVS leaves out GRE keys. What one side does not print
// cannot tell entries apart, so these pair by their addresses alone.

const lacksId = (table: Table, row: number): boolean =>
  !hasPorts(table.protocol[row]) && table.reply.sport[row] === ABSENT;

const missingIds = ({ original, reply }: Table, row: number): number =>
  Number(original.sport[row] === ABSENT) + Number(reply.sport[row] === ABSENT);

function addressKey({ protocol, zone, original, reply }: Table, row: number): string {
  const columns = [protocol, zone, original.src, original.dst, reply.src, reply.dst];
  return columns.map((column) => column[row]).join();
}

function protocolsLackingIds(tables: readonly Table[]): Set<number> {
  const protocols = new Set<number>();
  for (const table of tables) {
    const { sport } = table.reply;
    for (let row = sport.indexOf(ABSENT); row >= 0; row = sport.indexOf(ABSENT, row + 1)) {
      if (lacksId(table, row)) protocols.add(table.protocol[row]);
    }
  }
  return protocols;
}

export function pairPortless({ before, after, successor, beforeMatch, afterMatch }: Matches): void {
  const protocols = protocolsLackingIds([before, after]);
  if (protocols.size === 0) return;

  function isOpen(table: Table, matches: Uint8Array, row: number): boolean {
    if (!protocols.has(table.protocol[row])) return false;
    // A row that repeats only because its id is missing is an entry of its own.
    return matches[row] === Match.NONE || (matches[row] === Match.REPEAT && lacksId(table, row));
  }

  const waiting = new Map<string, number[]>();
  for (let row = after.size - 1; row >= 0; row--) {
    if (!isOpen(after, afterMatch, row)) continue;
    addTo(waiting, addressKey(after, row), row);
  }
  for (let old = 0; old < before.size; old++) {
    if (!isOpen(before, beforeMatch, old)) continue;
    const rows = waiting.get(addressKey(before, old)) ?? [];
    const row = rows.at(-1);
    if (row === undefined || missingIds(before, old) === missingIds(after, row)) continue;
    rows.pop();
    successor[old] = row;
    beforeMatch[old] = Match.SAME_TUPLES;
    afterMatch[row] = Match.SAME_TUPLES;
  }
}
