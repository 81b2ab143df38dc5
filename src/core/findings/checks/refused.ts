// Connections that are refused at once, where no trace says by what.
import { addressPart, joined, say, type Part, type Sentence } from '../../base/sentence';
import { counted, plural } from '../../base/words';
import { placeWords } from '../../connections/end-words';
import { hasPackets } from '../../connections/packets';
import { refusals, type Rebuff, type Refusals } from '../../connections/refusals';
import { entriesOf } from '../../connections/sighting';
import type { Subject } from '../../connections/subject';
import { hasEvents } from '../../table/table';
import { failures } from '../../trace/failures';
import { suspectsOfRefusal } from '../../trace/suspects';
import { isSameEnd } from '../../trace/tuples';
import { overall } from '../engine/needs';
import { CHECK_WAY, type Check, type Observation } from '../finding';

const CODE = 'refused';

const NEXT = say(
  CHECK_WAY,
)`See whether a program listens there, and whether a rule on the way rejects it.`;

const ERRORS = {
  closed: 'port unreachable',
  forbidden: 'administratively prohibited',
  unreachable: 'host or network unreachable',
};

const rebuffWords = (rebuff: Rebuff): Part[] =>
  rebuff.kind === 'reset'
    ? ['the answer to the SYN is a reset']
    : [addressPart(rebuff.from), ` answers with ICMP ${ERRORS[rebuff.kind]}`];

function describe({ attempts }: Refusals, { investigation }: Subject): Sentence {
  const [{ flow, server, refusal, entry }] = attempts;
  const { protocol, source, destination } = flow;
  const snapshot = entry?.snapshot ?? investigation.snapshots[investigation.snapshots.length - 1];
  const isOfOneClient = attempts.every((each) => each.flow.source.address === source.address);
  return joined(CODE, [
    counted(attempts.length, 'connection'),
    isOfOneClient ? [' from ', addressPart(source.address)] : [],
    ' to ',
    placeWords(snapshot, { protocol, ...destination }),
    isSameEnd(server, destination)
      ? []
      : [', sent on to ', ...placeWords(snapshot, { protocol, ...server }), ','],
    ` ${plural(attempts.length, 'is', 'are')} refused: `,
    rebuffWords(refusal),
    '.',
  ]);
}

function observe(found: Refusals, subject: Subject): Observation {
  const { attempts, isLasting } = found;
  const { file, line } = attempts[0].refusal;
  return {
    severity: isLasting ? 'warning' : 'info',
    describe: () => describe(found, subject),
    next: NEXT,
    entries: entriesOf(attempts.flatMap(({ entry }) => entry ?? [])),
    evidence: [{ file, line, why: say('refusal')`The first refusal` }],
    suspects: suspectsOfRefusal(attempts[0]),
  };
}

function run(subject: Subject): Observation[] {
  const explained = new Set(
    subject.shared(failures).flatMap(({ witnesses }) => witnesses.map(({ refusal }) => refusal)),
  );
  return subject
    .shared(refusals)
    .filter(({ attempts }) => !attempts.some(({ refusal }) => explained.has(refusal)))
    .map((found) => observe(found, subject));
}

const ATTEMPTS = overall(
  say('needs-attempts')`packets or events (tcpdump -nni any, or conntrack -E -o timestamp)`,
  (subject) =>
    hasPackets(subject) ||
    subject.latest.some(({ dump }) => dump.notSnapshot === 'events') ||
    subject.investigation.logs.some(({ rows }) => hasEvents(rows.table)) ||
    subject.shared(refusals).length > 0,
);

export const refused: Check = {
  code: CODE,
  title: 'Connections that are refused at once',
  symptom: true,
  explains: ['no-reply'],
  scope: 'investigation',
  needs: [ATTEMPTS],
  run,
};
