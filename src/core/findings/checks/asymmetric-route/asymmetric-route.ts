import { addTo } from '../../../base/lists';
import { hostPart, joined, say, type Part, type Sentence } from '../../../base/sentence';
import { counted, plural } from '../../../base/words';
import { overdueWaitHere } from '../../../connections/connection';
import { historyOf } from '../../../connections/counter-history';
import { addressWords } from '../../../connections/end-words';
import { backendAt } from '../../../connections/ends';
import { SEVERAL } from '../../../connections/measures';
import { entriesOf } from '../../../connections/sighting';
import type { SnapshotSubject, Subject } from '../../../connections/subject';
import type { Node } from '../../../investigation/investigation';
import { rowsWhere } from '../../../table/groups';
import { SYN_SENT, TCP } from '../../../table/protocols';
import { addressOf } from '../../../table/values';
import { NEEDS, orElse, overall } from '../../engine/needs';
import type { Check, Observation } from '../../finding';
import { bypassOf, type Bypass } from './bypassed-replies';
import { unseenRequests } from './bypassed-requests';
import { bypassByCounter, invalidDrop } from './invalid-packets';

const CODE = 'asymmetric-route';

const NEXT = joined('check-routes', [
  'Run ip route get CLIENT on the server, and ip route get SERVER on the client. ',
  'Make both directions pass the node, or SNAT there; or leave this traffic untracked, and accept it.',
]);

const IF_BY_DESIGN = say(
  'by-design',
)`Under direct server return this is normal. Otherwise, run ip route get CLIENT on the server.`;

/** What is known of a node's unanswered handshakes with one server. */
interface Case extends Bypass {
  rows: number[];
  /** It rests on a counter, and on no socket. */
  isLikely?: boolean;
}

function nodeWords(node: Node, { investigation }: Subject): Part {
  return investigation.nodes.length > 1 ? hostPart(node.name) : 'this node';
}

/** By server. A node sees every answer to its own handshakes, whichever way it comes. */
function forwardedHandshakes({ table, snapshot }: SnapshotSubject): Map<string, number[]> {
  const { network } = snapshot.context;
  const byServer = new Map<string, number[]>();
  const isOpening = (row: number): boolean =>
    table.protocol[row] === TCP && table.state[row] === SYN_SENT;
  for (const row of rowsWhere(table.size, isOpening)) {
    const server = backendAt(table, row).address;
    const client = addressOf(table.original.src[row], table.texts);
    if (!network?.isLocal(client) && !network?.isLocal(server)) addTo(byServer, server, row);
  }
  return byServer;
}

const hasWaited = (own: SnapshotSubject, row: number): boolean =>
  overdueWaitHere(own, row) !== undefined;

function caseOf(rows: number[], own: SnapshotSubject, subject: Subject): Case | undefined {
  const hasWitnesses = subject.investigation.nodes.length > 1 || own.snapshot.context.sockets;
  const judged = rows.map((row) => ({
    row,
    bypass: hasWitnesses ? bypassOf({ snapshot: own.snapshot, row }, subject) : undefined,
  }));
  if (judged.every(({ bypass }) => bypass === undefined)) {
    const overdue = rows.filter((row) => hasWaited(own, row));
    const likely = overdue.length >= SEVERAL && bypassByCounter(overdue, own);
    return likely ? { ...likely, rows, isLikely: true } : undefined;
  }

  const shown = judged.flatMap(({ row, bypass }) =>
    typeof bypass === 'object' ? { row, ...bypass } : [],
  );
  const denied = judged.filter(({ bypass }) => bypass === 'denied');
  const sure = shown.filter(({ row, fails }) => fails || hasWaited(own, row));
  const areAllInFlight = !sure.some(({ row }) => hasWaited(own, row));
  if (areAllInFlight || denied.length > shown.length) return undefined;
  const drop = invalidDrop(own, sure[0].row);
  const failing = drop ? sure : sure.filter(({ fails }) => fails);
  const isUndisputed = failing.length === sure.length && denied.length === 0;
  const fails = failing.length >= SEVERAL || isUndisputed;
  // A client that has given up has no socket any more. Its entry is of the same fault.
  const all = judged.filter(({ bypass }) => bypass !== 'denied').map(({ row }) => row);
  const { evidence } = failing.at(0) ?? sure[0];
  return { rows: all, evidence: drop ? [...evidence, drop] : evidence, fails };
}

/** Connections that were open when the route changed fail too: their ACKs no longer pass. */
function stalledByServer(own: SnapshotSubject): Map<string, number[]> {
  const { table } = own;
  const byServer = new Map<string, number[]>();
  const isStalled = (row: number): boolean =>
    overdueWaitHere(own, row)?.awaits === 'acknowledgement';
  for (const row of rowsWhere(table.size, isStalled))
    addTo(byServer, backendAt(table, row).address, row);
  return byServer;
}

function effectWords({ fails, isLikely }: Case, count: number): string {
  const connections = counted(count, 'connection');
  const hang = `${connections} ${plural(count, 'hangs', 'hang')}`;
  if (fails) return `${hang}, as it takes the client's next packets for invalid`;
  if (isLikely) return `it has counted about as many invalid packets as ${connections} would send`;
  const unharmed = `nothing shows that the ${connections} ${plural(count, 'fails', 'fail')}`;
  return `${unharmed}, but a rule that drops invalid packets would stop them`;
}

function bypassedReplies(own: SnapshotSubject, subject: Subject): Observation[] {
  const { snapshot } = own;
  const node = nodeWords(own.node, subject);
  return [...forwardedHandshakes(own)].flatMap(([server, rows]): Observation[] => {
    const found = caseOf(rows, own, subject);
    if (!found) return [];
    const stalled = found.fails ? (own.shared(stalledByServer).get(server) ?? []) : [];
    const hedged = found.fails ? 'probably go' : 'may go';
    const verb = found.isLikely ? hedged : 'go';
    const cause = say(CODE)`Replies from ${addressWords(snapshot, server)} ${verb} round ${node}`;
    return [
      {
        severity: found.fails ? 'warning' : 'info',
        cause: `replies ${server}`,
        describe: ({ count }) =>
          say(CODE)`${cause}, which sees only the requests: ${effectWords(found, count)}.`,
        next: found.fails ? NEXT : IF_BY_DESIGN,
        entries: [{ snapshot, rows: [...found.rows, ...stalled] }],
        evidence: found.evidence,
        node: own.node.name,
      },
    ];
  });
}

function bypassedRequests(node: Node, subject: Subject): Observation[] {
  const found = unseenRequests(node, subject);
  if (!found || found.sockets.length < SEVERAL) return [];
  const server = addressWords(
    node.snapshots[node.snapshots.length - 1],
    found.sockets[0].local.address ?? '',
  );
  const cause = say(CODE)`Requests to ${server} go round ${nodeWords(node, subject)}`;
  const effect = `${counted(found.sockets.length, 'handshake')} hang, as it takes those for invalid`;
  const sentence: Sentence = say(CODE)`${cause}, which sees only the replies: ${effect}.`;
  return [
    {
      severity: 'warning',
      describe: () => sentence,
      next: NEXT,
      entries: entriesOf(found.elsewhere),
      evidence: found.evidence,
      node: node.name,
    },
  ];
}

/** Without sockets, another node's entries or this one's `invalid` counter can tell. */
const OTHER_WITNESS = overall(
  NEEDS.sockets.lacking,
  ({ latest }) => latest.length > 1 || latest.some(({ node }) => historyOf(node, 'invalid')),
);

export const asymmetricRoute: Check = {
  code: CODE,
  title: 'A node that sees only one direction of a connection',
  scope: 'investigation',
  explains: ['lost-in-path'],
  needs: [NEEDS.dump, orElse(NEEDS.sockets, OTHER_WITNESS)],
  wants: [NEEDS.sockets],
  run: (subject) => [
    ...subject.latest.flatMap((own) => bypassedReplies(own, subject)),
    ...subject.investigation.nodes.flatMap((node) => bypassedRequests(node, subject)),
  ],
};
