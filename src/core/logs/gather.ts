import type { Problem } from '../base/problem';
import { joined, say, type Sentence } from '../base/sentence';
import type { Namespace } from '../base/source';
import type { Stamp } from '../base/time';
import { resolveStamp, stampResolver, type Calendar } from '../base/time-zone';
import { isWhole, scopeKey, type Scope } from '../table/scope';
import { deletionsIn } from './deletions';
import { rank, type Flush, type FlushLine } from './flush';
import { hostsOf, sameHost } from './hosts';
import type { Log } from './log-reader';
import { witnessesIn, type DatedMention } from './witnesses';

/** One flush makes many lines, in several logs, within some milliseconds. */
const MERGE_MS = 1000;
/** Lines with no time merge when they stand this close in one file. */
const MERGE_LINES = 100;
const MOST_OWNERS = 8;
const NO_OWNERS: readonly string[] = [];

/** The lines of one flush, in the order of their times. */
interface Event {
  time?: Stamp;
  host?: string;
  witnesses: DatedMention[];
}

function byTime(a: { time?: Stamp }, b: { time?: Stamp }): number {
  if (a.time && b.time) return a.time.ms - b.time.ms;
  return Number(!a.time) - Number(!b.time);
}

/** A tuple flush prints zone=0 where its request said zone 0 or no zone, so the two must meet. */
function mergeKey(scope: Scope): string {
  if (isWhole(scope)) return String(scope.zone);
  return scopeKey(scope.zone === 0 ? { ...scope, zone: undefined } : scope);
}

function continues(
  { time: start, witnesses }: Event,
  { time, file, mention }: DatedMention,
): boolean {
  if (start && time) return time.ms - start.ms <= MERGE_MS;
  if (start ?? time) return false;
  const last = witnesses[witnesses.length - 1];
  return last.file === file && mention.line - last.mention.line <= MERGE_LINES;
}

/** Among several hosts, a line that names none may be from any, so it joins no other's flush. */
function hostKeys(logs: readonly Log[]): (host: string | undefined) => string {
  const hosts = hostsOf(logs);
  if (hosts.length < 2) return () => '';
  const keys = new Map<string, string>();
  return (host) => {
    if (host === undefined) return '';
    const key = keys.get(host) ?? hosts.find((each) => sameHost(each, host)) ?? host;
    keys.set(host, key);
    return key;
  };
}

function eventsOf(witnesses: DatedMention[], logs: readonly Log[]): Event[] {
  const hostKey = hostKeys(logs);
  const events: Event[] = [];
  const latest = new Map<string, Event>();
  for (const witness of witnesses.sort(byTime)) {
    const { scope, host } = witness.mention;
    const key = `${mergeKey(scope)} ${hostKey(host)}`;
    const open = latest.get(key);
    if (open && continues(open, witness)) {
      open.witnesses.push(witness);
      open.host ??= host;
    } else {
      const event = { time: witness.time, host, witnesses: [witness] };
      events.push(event);
      latest.set(key, event);
    }
  }
  return events;
}

/** By strength, and then the datapath's own line. */
const worth = ({ mention }: DatedMention): number =>
  rank(mention.strength) * 2 + (mention.fromDatapath ? 1 : 0);

function evidenceOf(bestFirst: readonly DatedMention[]): FlushLine[] {
  const isRepeat = ({ file, mention }: DatedMention, index: number): boolean =>
    index > 0 &&
    bestFirst[index - 1].file === file &&
    bestFirst[index - 1].mention.line === mention.line;
  return bestFirst
    .filter((witness, index) => !isRepeat(witness, index))
    .map(({ file, mention: { line, text, strength } }) => ({ file, line, text, strength }));
}

function ownersOf(witnesses: readonly DatedMention[]): readonly string[] {
  const named = witnesses.flatMap(({ mention }) => mention.owner ?? []);
  if (named.length === 0) return NO_OWNERS;
  const owners = new Set(named);
  return [...owners].slice(0, MOST_OWNERS);
}

function isStartUp(witnesses: readonly DatedMention[]): boolean {
  const isFirst = witnesses.some(({ mention }) => mention.isFirstOwner);
  return isFirst && !witnesses.some(({ mention }) => mention.released);
}

function flushOf({ host, witnesses }: Event, zoneOwner: string | undefined): Flush {
  const bestFirst = [...witnesses].sort((a, b) => worth(b) - worth(a));
  const [best] = bestFirst;
  const { strength, source } = best.mention;
  // The datapath may flush a zone twice over, and entries are gone as of the last time.
  const dated = bestFirst.filter(({ mention }) => mention.fromDatapath).at(-1) ?? best;
  const withZone = witnesses.find(({ mention }) => mention.scope.zone !== undefined) ?? best;
  return {
    strength,
    scope: withZone.mention.scope,
    source,
    time: dated.time,
    yearAssumed: dated.mention.time?.yearless,
    host,
    evidence: evidenceOf(bestFirst),
    owners: ownersOf(witnesses),
    zoneOwner,
    isStartUp: isStartUp(witnesses),
  };
}

/** Is given the events in the order of time, and says who held each one's zone up to it. */
function ownerTracker(): (event: Event) => string | undefined {
  const holders = new Map<string, string | undefined>();
  return ({ host = '', witnesses }) => {
    const { zone } = witnesses[0].mention.scope;
    if (zone === undefined) return undefined;
    const key = `${zone} ${host}`;
    // A hint names a router that may have had nothing to do with the zone.
    const changes = witnesses
      .map(({ mention }) => mention)
      .filter(({ owner, strength }) => owner && strength !== 'possible');
    const former = changes.find(({ released }) => released)?.owner;
    const next = changes.filter(({ released }) => !released).at(-1)?.owner;
    const holder = former ?? next ?? holders.get(key);
    if (changes.length > 0) holders.set(key, next);
    return holder;
  };
}

export interface GatherOptions extends Calendar {
  /** The network namespace that the dumps are of, if not the host's own. */
  namespace?: Namespace;
}

/** Every flush that the logs speak of, oldest first. No time without a year is after `latest`. */
export function gatherFlushes(
  logs: readonly Log[],
  options: GatherOptions,
  latest?: number,
): Flush[] {
  const resolve = stampResolver(options, latest);
  const holderAt = ownerTracker();
  const events = eventsOf(witnessesIn(logs, options.namespace, resolve), logs);
  const logged = events.map((event) => ({
    time: event.time,
    flush: flushOf(event, holderAt(event)),
  }));
  const deletions = deletionsIn(logs).map((deletion) => {
    const time = deletion.time && resolve(deletion.time);
    return { time, flush: { ...deletion, time } };
  });
  return [...logged, ...deletions].sort(byTime).map(({ flush }) => flush);
}

const NO_TIME_ZONE = joined('zone-assumed', [
  'Its times have no time zone. They are shown as printed, and taken as UTC beside times ',
  'that have one. The time zone can be set.',
]);

function assumedYear(stamp: Stamp): Sentence {
  const year = new Date(stamp.ms).getUTCFullYear();
  return say('year-assumed')`Its times have no year; ${year} was assumed. The year can be set.`;
}

/** Says what was assumed about the logs' times. */
export function assumptions(logs: readonly Log[], calendar: Calendar, latest?: number): Problem[] {
  return logs.flatMap(({ file, mentions }) => {
    const assumed: Sentence[] = [];
    const yearless = mentions.find(({ time }) => time?.yearless)?.time;
    if (yearless && calendar.year === undefined) {
      assumed.push(assumedYear(resolveStamp(yearless, calendar, latest)));
    }
    if (!calendar.timezone && mentions.some(({ time }) => time && !time.zoned)) {
      assumed.push(NO_TIME_ZONE);
    }
    return assumed.map((sentence) => ({ file, ...sentence }));
  });
}
