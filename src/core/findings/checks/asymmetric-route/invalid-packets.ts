// To a node that never saw the SYN-ACK, the client's next packets are invalid.
import { say } from '../../../base/sentence';
import { counterEvidence, historyOf } from '../../../connections/counter-history';
import type { Evidence } from '../../../connections/sighting';
import type { SnapshotSubject } from '../../../connections/subject';
import { evaluatorOf } from '../../../explain/evaluator';
import { TCP } from '../../../table/protocols';
import { natOf } from '../../../table/table';
import { addressOf } from '../../../table/values';
import type { Bypass } from './bypassed-replies';

/** A rise tells only where the node had hardly any invalid packets before: this share of it. */
const QUIET_BEFORE = 0.1;
/** A client sends its ACK, and its data up to 15 times more before it gives up. */
export const MOST_PACKETS_EACH = 20;

/** The rule that stops those packets, if one surely does. */
export function invalidDrop(
  { snapshot, table }: SnapshotSubject,
  row: number,
): Evidence | undefined {
  const { src, dst, sport, dport } = table.original;
  const source = { address: addressOf(src[row], table.texts), port: sport[row] };
  const destination = { address: addressOf(dst[row], table.texts), port: dport[row] };
  const packet = { protocol: TCP, source, destination };
  const drop = evaluatorOf(snapshot.context)?.fateOf(packet, 'invalid').drop;
  if (!drop || drop.unknown) return undefined;
  return { ...drop.rule, why: say('invalid-drop')`this drops the packets that are invalid` };
}

/** For unanswered handshakes of which no socket was listed. A dead server causes no such packets. */
export function bypassByCounter(rows: readonly number[], own: SnapshotSubject): Bypass | undefined {
  const invalid = historyOf(own.node, 'invalid');
  if (!invalid) return undefined;
  const { rise, earliest, latest } = invalid;
  if ((rise ?? latest.value) < rows.length) return undefined;
  const drop = invalidDrop(own, rows[0]);
  const evidence = [...counterEvidence('invalid', invalid), ...(drop ? [drop] : [])];
  // Invalid packets are forwarded like any other. They only get no NAT, and a rule may drop them.
  const fails = drop !== undefined || natOf(own.table, rows[0]) !== 0;
  if (rise !== undefined && earliest)
    return earliest.value <= rise * QUIET_BEFORE ? { evidence, fails } : undefined;
  // One reading counts from the boot, so it may fit by chance.
  return latest.value <= rows.length * MOST_PACKETS_EACH ? { evidence, fails: false } : undefined;
}
