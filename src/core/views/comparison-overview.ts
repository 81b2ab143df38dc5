import type { Comparison } from '../compare/comparison';
import type { FlushStatus } from '../compare/links/status';
import type { JudgedFlush } from '../compare/verdicts/judged-flushes';
import { VERDICTS, type Verdict } from '../compare/verdicts/verdicts';
import { equals, filterText } from '../base/condition';
import { rank, type Strength } from '../logs/flush';
import { isWhole } from '../table/scope';
import { valueOf } from '../table/values';
import { digits } from '../base/words';
import { causesOf } from '../compare/causes';
import { conclusionText, type Conclusion } from '../diagnose/conclusion';
import { concludeStep } from '../diagnose/diagnosis';
import { VERDICT_MEANINGS } from './flow-detail';
import { flushView, STATUS_NOTES, type FlushView } from '../wording/flush-view';
import { describeInterval } from '../wording/inputs';
import { timeView, type SnapshotView } from './panel/snapshot-view';

export interface ZoneView {
  label: string;
  filter: string;
  owner?: string;
  live: number;
  /** Of the live entries: those that kept entry and NAT, and those that pair at all. */
  kept: number;
  paired: number;
  /** The strength of the best flush of the whole zone. */
  flushed?: Strength;
}

export interface ComparisonOverview {
  kind: 'compare';
  keys: string[];
  before: SnapshotView;
  after: SnapshotView;
  interval?: { seconds: number; text: string };
  wrongOrder: boolean;
  conclusion: Conclusion;
  /** The conclusion as one paragraph. */
  paragraph: string;
  verdicts: { verdict: Verdict; count: number; meaning: string }[];
  replySourceChanged: number;
  zones: ZoneView[];
  flushes: (FlushView & { age?: number })[];
  /** The flushes that are not listed, counted by why. */
  folded?: string;
}

const MOST_FLUSHES = 20;

/** A reader would wonder why these are not linked. */
const NEAR_MISSES: readonly FlushStatus[] = ['outside', 'lived-through', 'unconfirmed'];
const MOST_NEAR_MISSES = 3;

/** Those of the lowest zones first, and then the latest. */
function nearMisses({ flushes }: Comparison): JudgedFlush[] {
  return flushes
    .filter(({ status, strength }) => strength !== 'possible' && NEAR_MISSES.includes(status))
    .reverse()
    .sort((a, b) => Number(a.scope.zone ?? 0) - Number(b.scope.zone ?? 0))
    .slice(0, MOST_NEAR_MISSES);
}

function describeUnlisted(unlisted: readonly JudgedFlush[]): string | undefined {
  const counts = new Map<FlushStatus, number>();
  for (const { status } of unlisted) counts.set(status, (counts.get(status) ?? 0) + 1);
  const reasons = [...counts].map(([status, count]) => `${digits(count)} ${STATUS_NOTES[status]}`);
  return reasons.length > 0 ? `Not listed: ${reasons.join('; ')}.` : undefined;
}

/** The linked flushes and some near misses, as indexes. The rest fold into a count. */
export function notableFlushes(comparison: Comparison): { shown: number[]; folded?: string } {
  const notable = [...causesOf(comparison).flat(), ...nearMisses(comparison)];
  const shown = notable.slice(0, MOST_FLUSHES).map(({ index }) => index);
  const unlisted = comparison.flushes.filter(({ index }) => !shown.includes(index));
  return { shown, folded: describeUnlisted(unlisted) };
}

function zoneViews({ evidence: { zones }, flushes, zoneNames, pairing }: Comparison): ZoneView[] {
  const whole = flushes.filter(
    (flush) => flush.status === 'linked' && flush.strength !== 'possible' && isWhole(flush.scope),
  );
  const flushed = new Map(
    whole
      .sort((a, b) => rank(a.strength) - rank(b.strength))
      .map(({ scope, strength }) => [scope.zone, strength]),
  );
  // The bars are of the first dump, so a zone's first flush since then tells whose it was.
  const sinceFirstDump = flushes.filter(({ placement }) => placement !== 'outside');
  const firstFlushes = new Map(sinceFirstDump.reverse().map((flush) => [flush.scope.zone, flush]));
  return [...zones]
    .filter(([, { live }]) => live > 0)
    .map(([zone, { live, livePaired, kept }]): ZoneView => {
      const value = valueOf(zone, pairing.before.texts);
      return {
        label: `zone ${value}`,
        filter: filterText(equals('zone', value ?? 0)),
        owner: zoneNames.describe(zone, firstFlushes.get(zone)),
        live,
        kept,
        paired: livePaired,
        flushed: flushed.get(zone) ?? flushed.get(undefined),
      };
    })
    .sort((a, b) => Number(!a.flushed) - Number(!b.flushed) || b.live - a.live);
}

export function comparisonOverview(
  comparison: Comparison,
  before: SnapshotView,
  after: SnapshotView,
): ComparisonOverview {
  const { counts, flushes, zoneNames } = comparison;
  const { timing, doubts } = comparison.evidence;
  const conclusion = concludeStep(comparison);
  const { shown, folded } = notableFlushes(comparison);
  return {
    kind: 'compare',
    keys: [before.key, after.key],
    // A comparison can work one time out from the other.
    before: { ...before, time: timeView(timing.before) },
    after: { ...after, time: timeView(timing.after) },
    interval:
      timing.interval === undefined
        ? undefined
        : { seconds: timing.interval, text: describeInterval(timing) ?? '' },
    wrongOrder: doubts.some(({ kind }) => kind === 'order'),
    conclusion,
    paragraph: conclusionText(conclusion),
    verdicts: VERDICTS.map((verdict) => ({
      verdict,
      count: counts[verdict],
      meaning: VERDICT_MEANINGS[verdict],
    })),
    replySourceChanged: comparison.replySourceChanged,
    zones: zoneViews(comparison),
    flushes: shown.map((index) => ({
      ...flushView(flushes[index], index, zoneNames),
      age: flushes[index].age,
    })),
    folded,
  };
}
