// What to do next about a comparison.
import { filePart, joined, say, type Sentence } from '../base/sentence';
import type { Comparison } from '../compare/comparison';
import { hasDoubt, isTwoNodes } from '../compare/evidence/doubts';
import { isHint } from '../compare/links/status';
import type { JudgedFlush } from '../compare/verdicts/judged-flushes';
import { flaggedIn } from '../compare/verdicts/verdicts';
import { isUuidOwner } from '../logs/zone-records';
import { isWhole } from '../table/scope';
import { natOf, SNAT } from '../table/table';
import { flushed, witnessOf } from './flush';

/** What to do next, and a command to copy. */
export interface Advice {
  sentence: Sentence;
  command?: string;
}

// conntrack 1.4.4 and 1.4.5 refuse `-o userspace`, and a deletion shows without its tag too.
const WATCH_EVENTS = 'conntrack -E -o timestamp > events.log';
const ALL_EVENTS = 'sysctl -w net.netfilter.nf_conntrack_events=1';
const LOG_OVS_FLUSHES = 'ovs-appctl vlog/set ct_dpif:file:dbg';

export function showsOpenVswitch({ before, logs }: Comparison): boolean {
  if (before.tracker.name === 'ovs') return true;
  return logs.some(
    ({ owners, mentions }) =>
      owners.size > 0 || mentions.some(({ fromDatapath, owner }) => fromDatapath ?? owner),
  );
}

/** How to get proof of the next flush. */
export function howToCatch(comparison: Comparison): Advice {
  if (showsOpenVswitch(comparison)) {
    const sentence = joined('log-ovs-flushes', [
      'To catch the next flush, turn on the flush log of Open vSwitch:',
    ]);
    return { sentence, command: LOG_OVS_FLUSHES };
  }
  const record = 'To catch the next flush, start a recording or keep conntrack -E running';
  if (comparison.snapshots.after.context.counters?.sysctl('events')?.value === 1) {
    return { sentence: joined('watch-events', [record, ':']), command: WATCH_EVENTS };
  }
  const sentence = joined('watch-events', [
    `${record}. With the default nf_conntrack_events=2, `,
    'connections that are older than the listener send no events. ',
    'Set it to 1 early, as that applies only to new connections:',
  ]);
  return { sentence, command: `${ALL_EVENTS}; ${WATCH_EVENTS}` };
}

const FIXED_IN = 'OVN 23.06.1 and 23.09.0';

const FITS_BUG = joined('fits-bug', [
  'A gateway router was claimed, which fits Red Hat bug 2224199 ',
  `(fixed in ${FIXED_IN}); add OVS's conf.db to check.`,
]);

const isOfZoneZero = ({ scope }: JudgedFlush): boolean => scope.zone === 0 && isWhole(scope);

/** Red Hat bug 2224199: a router's SNAT zone 0 was given up, and taken again under another UUID. */
export function knownBug({ logs }: Comparison, causes: readonly JudgedFlush[]): Advice | undefined {
  const ofZoneZero = causes.filter(isOfZoneZero);
  if (ofZoneZero.every(isHint)) return undefined;
  const listed = logs.flatMap(({ owners }) => [...owners].filter(([, zone]) => zone === 0));
  const owners = [
    ...listed.map(([owner]) => owner),
    ...ofZoneZero.flatMap((flush) => flush.owners),
  ];
  const routers = new Set(owners.filter((owner) => isUuidOwner(owner) && owner.endsWith('_snat')));
  if (routers.size < 2) return undefined;
  const sentence = joined('upgrade-ovn', [
    "A router's SNAT zone 0 was given up and taken again under another UUID. ",
    `That is Red Hat bug 2224199, fixed in ${FIXED_IN}: upgrade ovn-controller.`,
  ]);
  return { sentence };
}

function mayBeMasquerade({ logs }: Comparison, { deleted }: JudgedFlush): boolean {
  if (!deleted?.untagged) return false;
  const { table } = logs[deleted.log].rows;
  return deleted.rows.every((row) => natOf(table, row) & SNAT);
}

function traceProof(comparison: Comparison, proof: JudgedFlush): Sentence {
  const [{ file, line }] = proof.evidence;
  const read = say('read-logs')`read the node's logs from just before ${filePart(file, line)}.`;
  if (mayBeMasquerade(comparison, proof)) {
    return joined('check-uplink', [
      'The kernel deletes masqueraded entries when their link goes down ',
      'or their address is removed. ',
      'Look for a link or DHCP event: ',
      read,
    ]);
  }
  const what = proof.deleted ? 'why they were deleted' : 'what asked for the flush';
  return say('trace-flush')`Find out ${what}: ${read}`;
}

function logsToAdd(comparison: Comparison, cause: JudgedFlush | undefined): string {
  if (comparison.logs.length > 0) return 'No log proves a flush.';
  const isOvs = showsOpenVswitch(comparison);
  if (cause?.scope.dst === undefined)
    return `Add the node's logs${isOvs ? ", or OVS's conf.db" : ''}.`;
  const manager = isOvs ? 'ovn-controller' : 'kube-proxy';
  return `Add the logs of what manages that address, such as ${manager}.`;
}

/** What to do about flagged flows, given the flushes that are linked to them, best first. */
export function traceFlush(comparison: Comparison, causes: readonly JudgedFlush[]): Advice {
  const bug = knownBug(comparison, causes);
  if (bug) return bug;
  const proof = causes.find((flush) => flush.strength === 'proven' && !isHint(flush));
  if (proof) return { sentence: traceProof(comparison, proof) };

  const claimsGateway = causes
    .filter(isOfZoneZero)
    .some(({ owners }) => owners.some((owner) => owner.startsWith('GR_')));
  const fits = claimsGateway ? [FITS_BUG] : [];
  const { sentence, command } = howToCatch(comparison);
  return {
    sentence: joined('get-proof', [...fits, logsToAdd(comparison, causes.at(0)), sentence], ' '),
    command,
  };
}

const SWAP = say('swap')`Swap the dumps.`;
const ONE_NODE = joined('one-node', [
  'Compare two dumps of one node. ',
  'To follow connections from one node to the next, use Diagnose.',
]);
const CHECK_TIMES = say('check-times')`Check the dumps' times, and their time zone.`;
const CHOOSE_NODE = say(
  'choose-node',
)`The logs are not known to be from this node. Say which node the dumps are from.`;
const TAKE_DUMPS = say(
  'take-dumps',
)`Take two whole dumps of one node a few seconds apart, around the event.`;

/** What puts the inputs right, where they are the trouble. */
export function adviceOnInputs({ evidence: { doubts }, flushes }: Comparison): Advice | undefined {
  if (hasDoubt(doubts, 'order')) return { sentence: SWAP };
  if (doubts.some(isTwoNodes)) return { sentence: ONE_NODE };
  if (hasDoubt(doubts, 'identical')) return { sentence: TAKE_DUMPS };
  return flushes.some(({ missedBy }) => missedBy !== undefined)
    ? { sentence: CHECK_TIMES }
    : undefined;
}

function needsNode(
  { counts, hosts, flushes }: Comparison,
  causes: readonly JudgedFlush[],
): boolean {
  if (flaggedIn(counts) === 0 || hosts.length === 0) return false;
  const isLogged = causes.some(({ evidence }) => evidence.length > 0);
  return !isLogged && flushes.some(({ status }) => status === 'other-host');
}

function isUnplaced(flush: JudgedFlush): boolean {
  if (flush.status !== 'unconfirmed' || flush.placement !== 'unknown') return false;
  return flush.time !== undefined && !flush.deleted && !isHint(flush);
}

export function askForTimes({ flushes }: Comparison): Advice | undefined {
  const unplaced = flushes.findLast(isUnplaced);
  if (!unplaced) return undefined;
  const sentence = joined('give-times', [
    "Give the dumps' times. ",
    witnessOf(unplaced),
    ' speaks of a flush of ',
    flushed(unplaced),
    ', which the dumps alone neither show nor rule out.',
  ]);
  return { sentence };
}

/** `causes`: the linked flushes, best first. */
export function adviceOnFlush(
  comparison: Comparison,
  causes: readonly JudgedFlush[],
): Advice | undefined {
  const bug = knownBug(comparison, causes);
  if (bug) return bug;
  if (needsNode(comparison, causes)) return { sentence: CHOOSE_NODE };
  const times = causes.every(isHint) ? askForTimes(comparison) : undefined;
  if (times) return times;
  if (flaggedIn(comparison.counts) > 0) return traceFlush(comparison, causes);
  if (causes.length === 0)
    return comparison.evidence.doubts.length > 0 ? { sentence: TAKE_DUMPS } : undefined;
  return causes[0].strength === 'proven' ? undefined : traceFlush(comparison, causes);
}
