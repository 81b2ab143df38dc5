import type { Limits } from '../../connections/limits';
import { rank, type Flush } from '../../logs/flush';
import { TIME_WAIT } from '../../table/protocols';
import { scopeTest, type Scope } from '../../table/scope';
import type { Table } from '../../table/table';
import type { Texts } from '../../table/values';
import type { DumpEvidence } from '../evidence/evidence';
import { distanceOf, placementOf, type Placement } from '../evidence/placement';
import { SignTally } from '../evidence/tally';
import { membersNear } from '../links/catalog';
import type { Links, ScopeLink } from '../links/links';
import { isHint, statusOf, type FlushStatus } from '../links/status';
import type { Pairing } from '../pairing/pairing';
import { onsetOfPickups, type TimeSpan } from './dating';
import type { Impact } from './judgement';
import { reasonsFor, type Reason } from './reasons';

/** A flush, set against the two dumps. */
export interface JudgedFlush extends Flush {
  /** Its place among all of the comparison's flushes. */
  index: number;
  status: FlushStatus;
  placement: Placement;
  /** What the dumps show in its scope. */
  reasons: readonly Reason[];
  /** Seconds before the second dump, where TIME_WAIT entries tell. */
  age?: number;
  /** For one that no log dates: its time, by the pickups that events show. */
  onset?: TimeSpan;
  /** Neither times nor pickups put it between the dumps. What changed merely fits it. */
  assumed?: boolean;
  /** It lies this many seconds before (negative) or after the dumps' times, which may be wrong. */
  missedBy?: number;
  /** No log names its zone, and the dumps have no other. */
  isOnlyZone?: boolean;
  /** How many flagged flows it is linked to. */
  flagged: number;
}

/** Indexes of flushes, strongest and then latest first. */
interface ScopeFlushes {
  causes: number[];
  hints: number[];
}

export interface LinkedFlushes {
  /** By index: the catalog's keep their own, and those that were inferred come after them. */
  byIndex: ReadonlyMap<number, JudgedFlush>;
  byScope: ReadonlyMap<ScopeLink, ScopeFlushes>;
}

export interface Stages {
  pairing: Pairing;
  evidence: DumpEvidence;
  links: Links;
  impact: Impact;
}

/** Dating a scope takes a pass over both tables. */
const MOST_DATED_SCOPES = 5;
const NO_REASONS: readonly Reason[] = [];
/** In seconds. People who note a time down, and the clocks of two hosts, are this far off. */
const NEAR_MISS = 120;

/** With fewer, a gap among their ages is chance. */
const ENOUGH_TIME_WAITS = 10;
/** In seconds. In a scope that is busy enough, the oldest is this near to the limit. */
const NEAR_THE_LIMIT = 10;
/** In seconds. The oldest must be this much younger than it was in the first dump. */
const CLEARLY_YOUNGER = 20;

function oldestTimeWait(
  table: Table,
  scope: Scope,
  texts: Texts,
  limit: number,
): number | undefined {
  const covers = scopeTest(scope, table, texts);
  let count = 0;
  let least = limit;
  for (let row = 0; row < table.size; row++) {
    if (table.state[row] !== TIME_WAIT || table.timeout[row] < 0 || !covers(row)) continue;
    count++;
    least = Math.min(least, table.timeout[row]);
  }
  return count >= ENOUGH_TIME_WAITS ? limit - least : undefined;
}

/**
 * Seconds from a flush to the second dump. A busy scope has TIME_WAIT entries of every age up to
 * their limit. If the oldest is young, that is the age of the flush.
 */
function flushAge(
  { before, after, texts }: Pairing,
  scope: Scope,
  limits: Limits,
): number | undefined {
  const limit = limits.of('timeWait').least;
  const was = oldestTimeWait(before, scope, texts, limit);
  if (was === undefined || was < limit - NEAR_THE_LIMIT) return undefined;
  const is = oldestTimeWait(after, scope, texts, limit);
  return is !== undefined && is < was - CLEARLY_YOUNGER ? is : undefined;
}

export function byWeight(a: JudgedFlush, b: JudgedFlush): number {
  return (
    rank(b.strength) - rank(a.strength) ||
    (b.time?.ms ?? 0) - (a.time?.ms ?? 0) ||
    b.index - a.index
  );
}

function judged(
  flush: Flush,
  index: number,
  status: FlushStatus,
  { timing, zones }: DumpEvidence,
): JudgedFlush {
  const placement = placementOf(flush.time, timing);
  const isOnlyZone =
    zones.size === 1 &&
    zones.has(0) &&
    (flush.deleted !== undefined || flush.evidence.length === 0);
  // With the spread first, V8 gives each copy a shape of its own, and a log can have a million.
  return { index, status, placement, isOnlyZone, reasons: NO_REASONS, flagged: 0, ...flush };
}

/** A first dump that has entries in OVN's zones was taken after OVN had started. */
function withoutStartUp(members: JudgedFlush[], { zones }: DumpEvidence): JudgedFlush[] {
  const later = members.filter(({ isStartUp, placement }) => !isStartUp || placement === 'inside');
  const wasRunning = zones.size > (zones.has(0) ? 1 : 0);
  // A new conf.db also gives every zone its first owner, and that flush may be the only one.
  return wasRunning && later.some(({ status }) => status === 'linked') ? later : members;
}

function membersOf(link: ScopeLink, nextIndex: () => number, stages: Stages): JudgedFlush[] {
  const { evidence, links, impact } = stages;
  const { flushes } = links.catalog;
  const { logged, deletion, inferred, scope, tally } = link;
  if (logged) {
    const members = membersNear(links.catalog, logged, evidence.timing).map((at) =>
      judged(flushes[at], at, statusOf(flushes[at], tally, evidence), evidence),
    );
    return withoutStartUp(members, evidence).sort(byWeight);
  }
  if (deletion !== undefined)
    return [judged({ ...flushes[deletion], scope }, deletion, 'linked', evidence)];
  const isOnlyCause =
    links.scopes.every((each) => each.inferred ?? !each.isCause) &&
    links.events.deletions.size === 0;
  // An inferred flush gives way to a log that explains the same flows.
  if (!inferred || !(impact.needed.has(link) || isOnlyCause)) return [];
  return [
    {
      ...judged(inferred, nextIndex(), 'linked', evidence),
      onset: onsetOfPickups(stages.pairing, links.events, scope),
    },
  ];
}

/** The flushes that are linked to flows. The work is that of the time between the two dumps. */
export function linkedFlushesOf(stages: Stages): LinkedFlushes {
  const { pairing, evidence, links, impact } = stages;
  const { flushes } = links.catalog;
  const byIndex = new Map<number, JudgedFlush>();
  for (const [at, isLinked] of links.events.deletions) {
    const flagged = impact.flagged.get(at) ?? 0;
    if (isLinked) byIndex.set(at, { ...judged(flushes[at], at, 'linked', evidence), flagged });
  }

  let next = flushes.length;
  const members = links.scopes.map((link) => ({
    link,
    own: membersOf(link, () => next++, stages),
    flagged: impact.flagged.get(link) ?? 0,
  }));
  const byScope = new Map<ScopeLink, ScopeFlushes>();
  let dated = 0;
  for (const { link, own, flagged } of members.sort((a, b) => b.flagged - a.flagged)) {
    const causes = own.filter(({ status }) => status === 'linked');
    const hints = own.filter(
      (flush) => flagged > 0 && flush.status === 'unconfirmed' && isHint(flush),
    );
    byScope.set(link, {
      causes: causes.map(({ index }) => index),
      hints: hints.map(({ index }) => index),
    });
    for (const hint of hints) byIndex.set(hint.index, { ...hint, status: 'linked', flagged });
    if (causes.length === 0) continue;
    const age =
      dated++ < MOST_DATED_SCOPES
        ? flushAge(pairing, link.scope, evidence.timing.limits)
        : undefined;
    const reasons = reasonsFor(link, evidence, age, causes[0].deleted?.count);
    const merelyFits = link.logged !== undefined && !link.tally.showsFlush(evidence.someLived);
    for (const cause of causes) {
      const assumed = merelyFits && cause.placement !== 'inside';
      byIndex.set(cause.index, { ...cause, flagged, reasons, age, assumed });
    }
  }
  return { byIndex: new Map([...byIndex].sort(([a], [b]) => a - b)), byScope };
}

/** A logged flush that misses the dumps' times, where those may be wrong. */
function missOf(
  flush: Flush,
  tally: SignTally,
  { timing, someLived }: DumpEvidence,
): number | undefined {
  if (isHint(flush) || !flush.time || tally.total === 0 || tally.rulesOutFlush) return undefined;
  const seconds = distanceOf(flush.time, timing);
  // The dumps show a flush of its scope, and no other line accounts for that.
  if (tally.showsFlush(someLived)) return seconds;
  const isTyped = timing.before?.from === 'user' || timing.after?.from === 'user';
  return isTyped && Math.abs(seconds) <= NEAR_MISS ? seconds : undefined;
}

/** Every flush with its status. The work grows with the logs, so it is done only to list them. */
export function allFlushesOf(
  { evidence, links }: Stages,
  { byIndex }: LinkedFlushes,
): JudgedFlush[] {
  const { flushes, isRightHost } = links.catalog;
  const tallies = new Array<SignTally>(flushes.length).fill(new SignTally());
  for (const [{ members }, tally] of links.tallies) {
    for (const at of members) tallies[at] = tally;
  }
  const isExplained = [...byIndex.values()].some(
    (flush) => flush.evidence.length > 0 && !isHint(flush),
  );

  function unlinked(flush: Flush, at: number): JudgedFlush {
    if (!isRightHost(flush)) return judged(flush, at, 'other-host', evidence);
    const status = links.events.deletions.has(at)
      ? 'unconfirmed'
      : statusOf(flush, tallies[at], evidence);
    const missedBy =
      status === 'outside' && !isExplained ? missOf(flush, tallies[at], evidence) : undefined;
    const own = judged(flush, at, status === 'linked' ? 'unconfirmed' : status, evidence);
    return missedBy === undefined ? own : { missedBy, ...own };
  }

  const inferred = [...byIndex.values()].filter(({ index }) => index >= flushes.length);
  return [...flushes.map((flush, at) => byIndex.get(at) ?? unlinked(flush, at)), ...inferred];
}
