import type { Location } from '../base/problem';
import { joined, say, type Sentence } from '../base/sentence';
import { epochStamp, type Stamp } from '../base/time';
import { causesOf, isSweeping } from '../compare/causes';
import type { Comparison } from '../compare/comparison';
import { isDated } from '../compare/evidence/placement';
import { spanOf } from '../compare/flush-span';
import { isHint } from '../compare/links/status';
import { hasCause } from '../compare/outcome';
import type { Series } from '../compare/series';
import type { JudgedFlush } from '../compare/verdicts/judged-flushes';
import { claim, grounds, when } from '../wording/flush';
import { counted } from '../base/words';
import { sameHost } from '../logs/hosts';
import { GAP_WORDS, PIN_WORDS, type Journal } from '../recording/journal';
import { lastAtMost } from '../table/table';

/** Something that happened on the timeline. */
export interface Mark {
  kind: 'flush' | 'gap' | 'pin';
  /** It lies between the point of this index and the next. -1 is before the first. */
  step: number;
  /** Where they are known. A gap that never ended has no `to`. */
  from?: Stamp;
  to?: Stamp;
  sentence: Sentence;
  location?: Location;
  /** For a flush, the flows that it is linked to. */
  flagged?: number;
}

function flushMarks(comparison: Comparison, step: number): Mark[] {
  if (!hasCause(comparison)) return [];
  // Several that fit, with no times to tell them apart, may be one and the same.
  const flushes = causesOf(comparison).flatMap(([best, ...others]) => [
    best,
    ...others.filter(
      ({ placement, strength }) => placement === 'inside' && strength === best.strength,
    ),
  ]);
  const isWorthMarking = (flush: JudgedFlush): boolean =>
    !isHint(flush) && (flush.flagged > 0 || isSweeping(comparison, flush));
  return flushes.filter(isWorthMarking).map((flush) => {
    const { evidence, flagged } = flush;
    const hit = flagged > 0 ? ` It is linked to ${counted(flagged, 'flagged flow')}.` : '';
    const line = evidence.at(0);
    return {
      kind: 'flush',
      step,
      ...spanOf(comparison, flush),
      sentence: say('flush')`${claim(flush)}${when(flush)} ${grounds(flush)}.${hit}`,
      location: line && { file: line.file, line: line.line },
      flagged,
    };
  });
}

function journalsOf({ investigation: { journals, nodes }, node }: Series): readonly Journal[] {
  if (nodes.length === 1) return journals;
  return journals.filter(({ runs }) => runs.some(({ host }) => host && sameHost(host, node.name)));
}

function journalMarks(series: Series): Mark[] {
  const { snapshots } = series;
  const stepAt = (ms: number): number =>
    lastAtMost(snapshots.length, (at) => snapshots[at].time?.ms ?? 0, ms);
  return journalsOf(series).flatMap(({ file, gaps, pins }) => [
    ...gaps.map(({ cause, from, to, line }): Mark => ({
      kind: 'gap',
      step: stepAt(from),
      from: epochStamp(from),
      to: to === undefined ? undefined : epochStamp(to),
      sentence: joined(`gap-${cause}`, [GAP_WORDS[cause]]),
      location: { file, line },
    })),
    ...pins.map(({ cause, time, line }): Mark => ({
      kind: 'pin',
      step: stepAt(time),
      from: epochStamp(time),
      to: epochStamp(time),
      sentence: joined(`pin-${cause}`, [PIN_WORDS[cause]]),
      location: { file, line },
    })),
  ]);
}

/** Dumps show a reboot by themselves, where no recorder noted it. */
function rebootMarks({ evidence: { doubts, timing } }: Comparison, step: number): Mark[] {
  if (!doubts.some((doubt) => doubt.kind === 'unrelated' && doubt.shownBy === 'boot id')) return [];
  const from = isDated(timing.before) ? timing.before : undefined;
  const to = isDated(timing.after) ? timing.after : undefined;
  return [{ kind: 'gap', step, from, to, sentence: joined('gap-reboot', [GAP_WORDS.reboot]) }];
}

export function marksOf(series: Series): Mark[] {
  const { neighbours } = series;
  const noted = journalMarks(series);
  const reboots = noted.some(({ sentence }) => sentence.code === 'gap-reboot')
    ? []
    : neighbours.flatMap(rebootMarks);
  const marks = [...neighbours.flatMap(flushMarks), ...noted, ...reboots];
  return marks.sort((a, b) => a.step - b.step || (a.from?.ms ?? 0) - (b.from?.ms ?? 0));
}
