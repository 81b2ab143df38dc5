import { joined, type Part, type Sentence } from '../base/sentence';
import { counted } from '../base/words';
import { clockOf } from '../connections/clock';
import { addressWords, endWords } from '../connections/end-words';
import type { Sighting } from '../connections/sighting';
import { stateName } from '../table/entry';
import { endOf } from '../table/ports';
import { isIcmp, protocolName, TCP, UNKNOWN_PROTOCOL } from '../table/protocols';
import { DNAT, extra, Flag, hasSeveralZones, isLive, natOf, SNAT, zoneAt } from '../table/table';
import { differ } from '../table/values';

const CLOSING_WORDS: Readonly<Record<string, string>> = {
  FIN_WAIT: 'one end has begun to close it',
  CLOSE_WAIT: 'one end has closed it, and the other has not',
  LAST_ACK: 'both ends have closed it, and the last ACK is awaited',
  TIME_WAIT: 'it has closed normally',
  CLOSE: 'it was reset',
};

const OPENING_WORDS: Readonly<Record<string, string>> = {
  SYN_SENT: 'its SYN has had no answer',
  SYN_RECV: 'the server answered its SYN, but the client has not completed the handshake',
};

/** "asked" a question, "connected" for a stream, "sent" for what may go one way. */
function verbOf({ snapshot, row }: Sighting): string {
  const { table, tracker } = snapshot.dump;
  const protocol = table.protocol[row];
  if (protocol === TCP && !tracker.isPickup(table, row)) return 'dialled';
  if (clockOf(snapshot).isDns(row)) return 'asked';
  if (protocol === UNKNOWN_PROTOCOL) return 'sent packets to';
  return `sent ${isIcmp(protocol) ? 'ICMP' : protocolName(protocol).toUpperCase()} to`;
}

function natClauses({ snapshot, row }: Sighting): Part[][] {
  const { table } = snapshot.dump;
  const { original, reply } = table;
  const nat = natOf(table, row);
  const clauses: Part[][] = [];
  if (nat & DNAT) {
    const backend = endOf(table, 'reply', 'src', row);
    const keepsPort = !differ(original.dport[row], reply.sport[row]);
    clauses.push([
      'was sent to ',
      ...endWords(snapshot, keepsPort ? { address: backend.address } : backend),
    ]);
  }
  if (nat & SNAT) {
    const seenAs = endOf(table, 'reply', 'dst', row);
    const keepsAddress = !differ(original.src[row], reply.dst[row]);
    const hasOwnPort = keepsAddress && seenAs.port !== undefined;
    clauses.push(
      hasOwnPort
        ? [`had its source port changed to ${seenAs.port}`]
        : ['left as ', ...endWords(snapshot, seenAs)],
    );
  }
  return clauses;
}

function removalOf(flags: number): string {
  const how = flags & Flag.USERSPACE ? 'was deleted by a program' : 'was removed';
  return `its entry ${how}${flags & Flag.UNREPLIED ? ' before any answer' : ''}`;
}

function outcomeOf({ snapshot, row }: Sighting): string {
  const { table, tracker } = snapshot.dump;
  const clock = clockOf(snapshot);
  const state = stateName(table, table.state[row]);
  if (table.flags[row] & Flag.DESTROY) return removalOf(table.flags[row]);
  if (tracker.isPickup(table, row)) return 'was picked up mid-stream, with no answer since';
  if (state && !isLive(table, row)) return CLOSING_WORDS[state] ?? 'it is closing';
  const wait = clock.waitOf(row);
  const stateWords = state && OPENING_WORDS[state];
  if (stateWords) return stateWords;
  if (wait?.awaits === 'acknowledgement' && wait.seconds > 0)
    return 'is established, but has the short timeout of unacknowledged data';
  if (clock.isUnreplied(row)) {
    const packets = extra(table, 'original.packets', row);
    return packets ? `has had no answer to ${counted(packets, 'packet')}` : 'has had no answer';
  }
  if (state === 'ESTABLISHED') return 'is established';
  if (table.flags[row] & Flag.KNOWN) return 'was answered';
  return 'the line does not show whether it was answered';
}

/** "10.33.4.18 asked 10.100.0.10:53, was sent to 10.33.9.71, and has had no answer." */
export function describeEntry(sighting: Sighting): Sentence {
  const { snapshot, row } = sighting;
  const { table } = snapshot.dump;
  const client = addressWords(snapshot, endOf(table, 'original', 'src', row).address);
  const dialled = endWords(snapshot, endOf(table, 'original', 'dst', row));
  const zone = hasSeveralZones(table) ? `In zone ${zoneAt(table, row)}, ` : '';
  const opening = [zone, ...client, ` ${verbOf(sighting)} `, ...dialled];
  const clauses = [opening, ...natClauses(sighting), `and ${outcomeOf(sighting)}.`];
  return joined('entry', clauses, ', ');
}
