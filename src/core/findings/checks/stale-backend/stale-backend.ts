import { addTo, grouped } from '../../../base/lists';
import { joined } from '../../../base/sentence';
import { counted, duration, plural } from '../../../base/words';
import { backendAt, dialledAt, placeLabel } from '../../../connections/ends';
import { FEW, UNLIKELY } from '../../../connections/measures';
import { replyCounts } from '../../../connections/reply-counts';
import { backendWords, dialledWords } from '../../../connections/services';
import type { SnapshotSubject } from '../../../connections/subject';
import { brokenIn, trafficOf, WITH_HANDSHAKE, type Traffic } from '../../../connections/traffic';
import { addressNat, secondsWrong } from '../../../connections/translation';
import { explainerOf } from '../../../explain/explainer';
import { groupRows, rowsByGroup, type Groups } from '../../../table/groups';
import { NONE } from '../../../table/hash-table';
import { DNAT, extra, hasExtra, hasTimeouts, isLive } from '../../../table/table';
import { NEEDS, onEachNode, orElse } from '../../engine/needs';
import { whereWords } from '../../engine/tally-words';
import type { Check, Observation, Severity, Staleness } from '../../finding';
import type { Ground } from './claim';
import { goneBackends, type Gone } from './gone-backends';

const CODE = 'stale-backend';

const NEXT = joined('delete-stale', [
  'Delete these entries, so that their next packets meet the rules again. ',
  'A client that keeps sending keeps its entry alive for ever.',
]);

const NEXT_IN_OVN = joined('delete-stale', [
  'Delete these entries, so that their next packets meet the load balancer again. ',
  'OVN does so by itself only for a load balancer with options:ct_flush=true.',
]);

/** More backends than this seldom go each for a reason of its own. */
const MOST_APART = 2;

const ALL_ENDPOINTS = 'kubectl get services,endpointslices -A -o yaml';
const DRAINING = '. Nothing shows that it is down, so that backend may be draining';
const PAUSED = '. They send nothing now, and may have ended';
const UNDATED = '. They may have ended: a second dump, 35 s later, shows if they are still in use';

function observe(
  subject: SnapshotSubject,
  rows: number[],
  reason: Pick<Gone, 'clause' | 'evidence'> & { stale?: Staleness },
  severity: Severity,
): Observation {
  const { snapshot, table } = subject;
  const service = dialledAt(table, rows[0]);
  const backend = backendAt(table, rows[0]);
  const isOnlyPortOld = explainerOf(snapshot)
    .check(rows[0])
    ?.likely.some(({ dnat }) => dnat?.address === backend.address && dnat.ports);
  return {
    severity,
    cause: `${severity} ${backend.address}`,
    place: placeLabel(backend),
    describe: (tally) =>
      joined(CODE, [
        plural(tally.count, 'An old entry', 'Old entries'),
        whereWords(tally),
        ` still ${plural(tally.count, 'sends', 'send')} ${counted(tally.count, 'connection')} for `,
        dialledWords(subject, service),
        isOnlyPortOld ? ` to port ${backend.port} of ` : ' to ',
        backendWords(subject, backend.address),
        ', ',
        reason.clause,
        '.',
      ]),
    next: reason.stale?.by === 'ovn' ? NEXT_IN_OVN : NEXT,
    entries: [{ snapshot, rows }],
    evidence: reason.evidence,
    stale: reason.stale ?? { by: 'rules' },
  };
}

const LISTS_OF_ENDPOINTS: readonly Ground[] = ['endpoints', 'deleted-service', 'address-list'];

function stalenessOf({ restsOn, certainty, isAddressGone }: Gone, isOvns: boolean): Staleness {
  if (isOvns) return { by: 'ovn', isGone: isAddressGone };
  const byLists = restsOn.some((ground) => LISTS_OF_ENDPOINTS.includes(ground));
  const isOnlyByLists = restsOn.every((ground) => LISTS_OF_ENDPOINTS.includes(ground));
  return {
    by: byLists && certainty === 'certain' ? 'endpoints' : 'rules',
    isCertain: certainty === 'certain',
    isGone: isAddressGone,
    unless: isOnlyByLists && certainty !== 'certain' ? ALL_ENDPOINTS : undefined,
  };
}

function whyHarmless(subject: SnapshotSubject, rows: number[], traffic: Traffic): string {
  const { table } = subject;
  const hasReplies = (row: number): boolean => subject.shared(replyCounts).get(row) === 'some';
  if (traffic.isAnswered || WITH_HANDSHAKE.includes(table.protocol[rows[0]])) return DRAINING;
  if (traffic.quiet.some(hasReplies)) return DRAINING;
  return hasTimeouts(table) ? PAUSED : UNDATED;
}

function weigh(subject: SnapshotSubject, rows: number[], gone: Gone): Observation[] {
  const ovn = explainerOf(subject.snapshot).ovnGrounds(rows[0]);
  const reason = { ...gone, stale: stalenessOf(gone, ovn !== undefined) };
  const { address } = backendAt(subject.table, rows[0]);
  const isByRules = explainerOf(subject.snapshot).verdict(rows[0]) === 'differs';
  const wrongFor = isByRules
    ? secondsWrong(subject, rows[0], ({ dnat }) => dnat?.address === address)
    : 0;
  const traffic = trafficOf(subject, rows, { wrongFor, isGone: gone.isAddressGone });
  const broken = brokenIn(traffic, ovn?.isGone);
  if (broken.length > 0)
    return [observe(subject, broken, reason, reason.certainty === 'doubtful' ? 'info' : 'warning')];
  // TCP that is still acknowledged drains. The rest ages out, unless a client uses its port again.
  const open = [...traffic.sending, ...traffic.quiet, ...traffic.ended];
  if (open.length === 0) return [];
  const clause = [...reason.clause, whyHarmless(subject, open, traffic)];
  return [observe(subject, open, { ...reason, clause }, 'info')];
}

/** A rollout or a lost node takes many backends at once, and that is one cause. */
function withSharedCause(observations: Observation[]): Observation[] {
  return grouped(observations, ({ severity }) => severity).flatMap((alike) => {
    const causes = new Set(alike.map(({ cause }) => cause));
    if (causes.size <= MOST_APART) return alike;
    return alike.map((each) => ({ ...each, cause: `${each.severity} many` }));
  });
}

/** How many flows in a row must miss one of so many backends before chance is ruled out. */
function flowsNeeded(backendCount: number): number {
  const byChance = Math.ceil(Math.log(UNLIKELY) / Math.log(1 - 1 / backendCount));
  return Math.max(FEW, byChance);
}

/** By backend that enough younger flows to its service have missed: its youngest flow's age. */
function unusedBackends(
  { table, services }: SnapshotSubject,
  backends: Groups,
): Map<number, number> {
  const youngest = new Map<number, number>();
  if (!hasExtra(table, 'age')) return youngest;
  const agesByService = new Map<number, number[]>();
  for (let row = 0; row < table.size; row++) {
    const backend = backends.of[row];
    const age = backend === NONE ? undefined : extra(table, 'age', row);
    if (age === undefined) continue;
    youngest.set(backend, Math.min(youngest.get(backend) ?? age, age));
    addTo(agesByService, services.of[row], age);
  }
  for (const ages of agesByService.values()) ages.sort((a, b) => a - b);
  const backendCounts = new Int32Array(services.sizes.length);
  for (const row of backends.first) backendCounts[services.of[row]]++;

  const isMissed = ([backend, age]: [number, number]): boolean => {
    const service = services.of[backends.first[backend]];
    const lastNeeded = agesByService.get(service)?.[flowsNeeded(backendCounts[service]) - 1];
    return lastNeeded !== undefined && lastNeeded < age;
  };
  return new Map([...youngest].filter(isMissed));
}

function run(subject: SnapshotSubject): Observation[] {
  const { snapshot, table, services } = subject;
  const explainer = explainerOf(snapshot);
  const hasDnat = (row: number): boolean => (addressNat(table, row) & DNAT) !== 0;
  const backends = groupRows(
    table.size,
    [services.of, table.reply.src, table.reply.sport],
    hasDnat,
  );
  const gone = goneBackends(subject, backends);
  const unused = unusedBackends(subject, backends);
  const agrees = (row: number): boolean => explainer.verdict(row) === 'agrees';
  const observations: Observation[] = [];
  for (const [backend, rows] of rowsByGroup(backends, (row) => !agrees(row))) {
    const reason = gone(rows[0]);
    if (reason) {
      observations.push(...weigh(subject, rows, reason));
      continue;
    }
    const age = unused.get(backend);
    const live = age === undefined ? [] : rows.filter((row) => isLive(table, row));
    if (age === undefined || live.length === 0) continue;
    const clause = [`which no new connection has reached for ${duration(age)}`];
    observations.push(observe(subject, live, { clause, evidence: [] }, 'info'));
  }
  return withSharedCause(observations);
}

function hasLists({ snapshot: { context } }: SnapshotSubject): boolean {
  const { rules, names, ovn } = context;
  return (
    ovn?.hasNat === true ||
    rules !== undefined ||
    names.addressList !== undefined ||
    names.backendLists.length + names.services.length > 0
  );
}

const LISTS = onEachNode(NEEDS.rules.lacking, hasLists);
const AGES = onEachNode(NEEDS.rules.lacking, ({ table }) => hasExtra(table, 'age'));

export const staleBackend: Check = {
  code: CODE,
  title: 'NAT to a backend that is gone',
  scope: 'snapshot',
  explains: ['lost-in-path', 'not-accepted'],
  needs: [orElse(NEEDS.ovnDatabase, orElse(LISTS, AGES)), orElse(LISTS, AGES), NEEDS.replies],
  wants: [NEEDS.ovnDatabase, LISTS],
  run,
};
