// What to do next about a comparison.
import { filePart, joined, say, type Sentence } from '../base/sentence';
import type { Comparison } from '../compare/comparison';
import { hasDoubt, isTwoNodes } from '../compare/evidence/doubts';
import { isHint } from '../compare/links/status';
import type { JudgedFlush } from '../compare/verdicts/judged-flushes';
import { flaggedIn } from '../compare/verdicts/verdicts';
import type { Flush } from '../logs/flush';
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

function showsOpenVswitch({ before, logs }: Comparison): boolean {
  if (before.tracker.name === 'ovs') return true;
  return logs.some(
    ({ owners, mentions }) =>
      owners.size > 0 || mentions.some(({ fromDatapath, owner }) => fromDatapath ?? owner),
  );
}

function showsKubernetes({ snapshots }: Comparison): boolean {
  const { names, rules } = snapshots.after.context;
  const hasServices = [...names.all.values()].some(({ kind }) => kind === 'service');
  const hasChains = rules?.tables.some(({ name, chains }) =>
    [name, ...chains.map((chain) => chain.name)].some((each) => /^kube-/i.test(each)),
  );
  return hasServices || hasChains === true;
}

/** How to get proof of the next flush. Whoever records events is doing it already. */
function howToCatch(comparison: Comparison): Advice | undefined {
  if (showsOpenVswitch(comparison)) {
    const sentence = say('log-ovs-flushes')`To catch the next flush, have Open vSwitch log it:`;
    return { sentence, command: LOG_OVS_FLUSHES };
  }
  const { snapshots, links, series } = comparison;
  const hasAllEvents = snapshots.after.context.counters?.sysctl('events')?.value === 1;
  if (links.catalog.eventLogs.length > 0 || series.investigation.journals.length > 0) {
    const sentence = say('all-events')`To have every new connection send events, run:`;
    return hasAllEvents ? undefined : { sentence, command: ALL_EVENTS };
  }
  const sentence = say('watch-events')`To catch the next flush, start a recording, or run:`;
  return { sentence, command: hasAllEvents ? WATCH_EVENTS : `${ALL_EVENTS}; ${WATCH_EVENTS}` };
}

const FIXED_IN = 'OVN 23.06.1 and 23.09.0';

const FITS_BUG = joined('fits-bug', [
  'A gateway router was claimed, which fits Red Hat bug 2224199 ',
  `(fixed in ${FIXED_IN}); add OVS's conf.db to check.`,
]);

const isOfZoneZero = ({ scope }: Flush): boolean => scope.zone === 0 && isWhole(scope);
const isRouterByUuid = (owner: string): boolean => isUuidOwner(owner) && owner.endsWith('_snat');

const UPGRADE_OVN = say('upgrade-ovn')`Upgrade ovn-controller. The bug is fixed in ${FIXED_IN}.`;

/** Red Hat bug 2224199: a router's SNAT zone 0 was given up, and taken again under another UUID. */
export function isRouterZoneBug(comparison: Comparison, causes: readonly JudgedFlush[]): boolean {
  const ofZoneZero = causes.filter(isOfZoneZero);
  if (ofZoneZero.every(isHint)) return false;
  // Where the logs show the change of owner, it is no reason for any other flush.
  const isHandover = (flush: Flush): boolean =>
    isOfZoneZero(flush) && !flush.isStartUp && flush.owners.some(isRouterByUuid);
  if (!ofZoneZero.some(isHandover) && comparison.links.catalog.flushes.some(isHandover))
    return false;
  const listed = comparison.logs.flatMap(({ owners }) =>
    [...owners].filter(([, zone]) => zone === 0),
  );
  const owners = [
    ...listed.map(([owner]) => owner),
    ...ofZoneZero.flatMap((flush) => flush.owners),
  ];
  return new Set(owners.filter(isRouterByUuid)).size > 1;
}

function mayBeMasquerade({ logs }: Comparison, { deleted }: JudgedFlush): boolean {
  if (!deleted?.untagged) return false;
  return deleted.parts.every(({ log, rows }) =>
    rows.every((row) => natOf(logs[log].rows.table, row) & SNAT),
  );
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
  if (isOvs) return "Add ovn-controller's log.";
  if (showsKubernetes(comparison)) return "Add kube-proxy's log.";
  return 'Add the logs of what manages that address.';
}

/** What to do about flagged flows, given the flushes that are linked to them, best first. */
function traceFlush(comparison: Comparison, causes: readonly JudgedFlush[]): Advice {
  const proof = causes.find((flush) => flush.strength === 'proven' && !isHint(flush));
  if (proof) return { sentence: traceProof(comparison, proof) };

  const claimsGateway = causes
    .filter(isOfZoneZero)
    .some(({ owners }) => owners.some((owner) => owner.startsWith('GR_')));
  const fits = claimsGateway ? [FITS_BUG] : [];
  const catching = howToCatch(comparison);
  const steps = [...fits, logsToAdd(comparison, causes.at(0)), catching?.sentence ?? []].flat();
  return { sentence: joined('get-proof', steps, ' '), command: catching?.command };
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
export function adviceOnInputs({ evidence: { doubts } }: Comparison): Advice | undefined {
  if (hasDoubt(doubts, 'order')) return { sentence: SWAP };
  if (doubts.some(isTwoNodes)) return { sentence: ONE_NODE };
  return hasDoubt(doubts, 'identical') ? { sentence: TAKE_DUMPS } : undefined;
}

/** In seconds. A wrong time zone can be this far off. */
const WRONG_ZONE = 14 * 3600;

/** A date that a program wrote is not wrong by days. One that was typed can be. */
function checkTimes({ flushes, evidence: { timing } }: Comparison): Advice | undefined {
  const isTyped = timing.before?.from === 'user' || timing.after?.from === 'user';
  const mayBeMeant = ({ missedBy }: JudgedFlush): boolean =>
    missedBy !== undefined && (isTyped || Math.abs(missedBy) <= WRONG_ZONE);
  return flushes.some(mayBeMeant) ? { sentence: CHECK_TIMES } : undefined;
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

/** `causes`: the flushes that are linked to the flows in question, best first. */
export function adviceOnFlush(comparison: Comparison, causes: readonly JudgedFlush[]): Advice {
  const ofTimes = checkTimes(comparison);
  if (ofTimes) return ofTimes;
  if (isRouterZoneBug(comparison, causes)) return { sentence: UPGRADE_OVN };
  if (needsNode(comparison, causes)) return { sentence: CHOOSE_NODE };
  const times = causes.every(isHint) ? askForTimes(comparison) : undefined;
  return times ?? traceFlush(comparison, causes);
}

/** Where no flush is linked and no flow is flagged. */
export function adviceOnQuiet(comparison: Comparison): Advice | undefined {
  const ofTimes = checkTimes(comparison) ?? askForTimes(comparison);
  if (ofTimes) return ofTimes;
  if (comparison.evidence.doubts.length > 0) return { sentence: TAKE_DUMPS };
  return comparison.vanished && traceFlush(comparison, []);
}
