import { grouped } from '../../../base/lists';
import { joined, say, type Sentence } from '../../../base/sentence';
import { clockOf } from '../../../connections/clock';
import { obstaclesTo } from '../../../connections/losses/obstacles';
import { entriesOf, type Sighting } from '../../../connections/sighting';
import { isEstablished, silences, type Silence } from '../../../connections/silences/silences';
import type { SnapshotSubject, Subject } from '../../../connections/subject';
import { lastHop } from '../../../connections/waiting';
import { isEstablishedTcp } from '../../../table/table';
import { needsDump } from '../../engine/needs';
import type { Check, Observation } from '../../finding';
import { describeSilence } from './words';

const next = (...words: string[]): Sentence => joined('check-silence', words);

const CHECK_SERVER = next(
  'Check that the server is up, that no firewall on the way drops its packets, ',
  'and that its replies route back the same way. A dump from its own node shows which it is.',
);
const CHECK_SOURCE = next(
  'Check the uplink that these connections leave by, ',
  'and that replies to that address are routed back to it.',
);
const CHECK_FILTERS = next(
  'Look for a firewall rule or network policy that picks out these connections, ',
  'for packet loss, and for a full accept queue on the server (ss -ltn).',
);
const LOOK_AGAIN = next(
  'This may be harmless. Take a second dump, and see whether they still wait.',
);

function nextFor({ kind, extent }: Silence): Sentence {
  if (extent === 'failing' || kind === 'pair') return CHECK_FILTERS;
  return kind === 'source' ? CHECK_SOURCE : CHECK_SERVER;
}

const oneOnEachNode = (hops: readonly Sighting[]): Sighting[] =>
  grouped(hops, ({ snapshot }) => snapshot).map(([first]) => first);

function observeSilence(code: string, silence: Silence): Observation {
  const { extent, connections } = silence;
  const isStray = extent === 'stray' || extent === 'scattered';
  return {
    severity: isStray ? 'info' : 'warning',
    describe: () => describeSilence(code, silence),
    next: isStray ? LOOK_AGAIN : nextFor(silence),
    entries: entriesOf(connections.flatMap(({ hops }) => hops)),
    evidence: isStray ? [] : oneOnEachNode(connections.map(lastHop)).flatMap(obstaclesTo),
  };
}

/** A dead server fails new and established connections alike, and is one finding. */
const isAboutNewConnections = ({ connections }: Silence): boolean =>
  connections.filter(isEstablished).length * 2 <= connections.length;

export const noReply: Check = {
  code: 'no-reply',
  title: 'Handshakes and DNS queries that get no answer',
  symptom: true,
  scope: 'investigation',
  needs: needsDump,
  run: (subject) =>
    subject
      .shared(silences)
      .filter(isAboutNewConnections)
      .map((silence) => observeSilence('no-reply', silence)),
};

const NEEDS_TIMEOUTS = say(
  'needs-timeouts',
)`the timeouts (ovs-appctl dpctl/dump-conntrack -s, or conntrack -L)`;
const NEEDS_LONG_LIMIT = say(
  'needs-long-limit',
)`an ESTABLISHED limit known to be over 20 min (sysctl net.netfilter)`;

/** What keeps a stalled entry from standing out in this table. */
function lacks({ snapshot, table }: SnapshotSubject): Sentence | undefined {
  if (table.size > 0 && table.timeout.every((timeout) => timeout < 0)) return NEEDS_TIMEOUTS;
  if (clockOf(snapshot).hasLongLimit) return undefined;
  return table.state.some((_, row) => isEstablishedTcp(table, row)) ? NEEDS_LONG_LIMIT : undefined;
}

export const stalled: Check = {
  code: 'stalled',
  title: 'Established connections that are no longer answered',
  symptom: true,
  scope: 'investigation',
  needs: needsDump,
  wants: ({ latest }: Subject) => latest.map(lacks).find((need) => need),
  run: (subject) =>
    subject
      .shared(silences)
      .filter((silence) => !isAboutNewConnections(silence))
      .map((silence) => observeSilence('stalled', silence)),
};
