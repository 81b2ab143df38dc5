import { isoTime } from '../base/time';
import { digits } from '../base/words';
import type { Comparison } from '../compare/comparison';
import type { Incident } from '../compare/incident';
import { toneOf } from '../compare/outcome';
import { VERDICTS } from '../compare/verdicts/verdicts';
import type { Names } from '../context/names/names';
import type { Dump } from '../dump/dumps';
import type { SnapshotTime } from '../investigation/snapshot-time';
import { dumpToUndoStep } from '../restore/offer';
import { notableFlushes } from '../views/comparison-overview';
import type { Detail } from '../views/detail';
import { verdictWords } from '../views/flow-list';
import { conclusionText, type Conclusion } from '../diagnose/conclusion';
import { concludeStep } from '../diagnose/diagnosis';
import { describeDoubt } from '../wording/doubts';
import { flushView, place } from '../wording/flush-view';
import { describeInterval } from '../wording/inputs';
import { describeStep } from '../wording/steps';
import { code, heading, item, paragraph, type Block, type Report } from './document';
import {
  flowBlocks,
  flowsJson,
  flowTable,
  type FlowListing,
  type FlowSelection,
} from './parts/flows';
import { conclusionBlocks } from './parts/conclusion';
import { markdown } from './formats/render';
import type { CompareResult, DumpResult, StepResult } from './results';
import { flushBlocks, flushJson } from './parts/flushes';
import { inputBlocks, inputsJson } from './parts/inputs';

/** A day's recording has thousands of steps, and nearly all are alike. */
const MOST_STEPS = 20;
const MOST_FLOWS_OF_A_STEP = 1000;

export function dumpJson({ file, table, host }: Dump, time: SnapshotTime | undefined): DumpResult {
  const dated = time && !time.dateless ? isoTime(time) : undefined;
  return { file, line: table.line[0], entries: table.size, host, time: dated };
}

/** A filter is about the whole series, so what it finds in the other steps is shown too. */
function matchesElsewhere({ comparison, everyStep, isFiltered }: FlowSelection): FlowListing[] {
  const listings = isFiltered ? (everyStep?.() ?? []) : [];
  return listings.filter((each) => each.comparison !== comparison && each.ids.length > 0);
}

/** The step's flows, with only those of its flushes that they are linked to. */
function matchesJson({ comparison, ids }: FlowListing, names: Names): StepResult['matches'] {
  const flows = [...flowsJson({ comparison, ids: ids.subarray(0, MOST_FLOWS_OF_A_STEP) }, names)];
  const linked = [...new Set(flows.flatMap(({ flushes }) => flushes))];
  return {
    count: ids.length,
    flushes: linked.map((index) => flushJson(comparison.flushes[index])),
    flows: flows.map((flow) => ({
      ...flow,
      flushes: flow.flushes.map((index) => linked.indexOf(index)),
    })),
  };
}

function stepJson(step: Comparison, selection: FlowSelection): StepResult {
  const { before, after, counts } = step;
  const matches = matchesElsewhere(selection).find(({ comparison }) => comparison === step);
  return {
    before: before.label,
    after: after.label,
    counts,
    tone: toneOf(step),
    reported: step === selection.comparison,
    matches: matches && matchesJson(matches, selection.names),
  };
}

function* allFlowBlocks(selection: FlowSelection, capped: boolean): Generator<Block> {
  yield* flowBlocks(selection, capped);
  for (const listing of matchesElsewhere(selection)) {
    const { before, after } = listing.comparison;
    const title = `Flows of ${before.label} → ${after.label}`;
    yield* flowBlocks({ ...selection, ...listing, note: undefined }, capped, title);
  }
}

function countsBlock({ counts, replySourceChanged }: Comparison): Block {
  const present = VERDICTS.filter((verdict) => counts[verdict] > 0);
  const tally = present.map((verdict) => `${digits(counts[verdict])} ${verdictWords(verdict)}`);
  return paragraph(
    `Flows: ${tally.join(', ') || 'none'}. Reply source changed: ${digits(replySourceChanged)}.`,
  );
}

function* stepBlocks(steps: readonly Comparison[], capped: boolean): Generator<Block> {
  if (steps.length === 1) return;
  const isLong = capped && steps.length > MOST_STEPS;
  const shown = isLong ? steps.filter((step) => toneOf(step) !== 'clear') : steps;
  yield heading('Steps');
  yield* shown.map((step) => item(describeStep(step)));
  if (shown.length < steps.length)
    yield item(`${digits(steps.length - shown.length)} steps with nothing flagged`);
}

function* flushesBlocks(comparison: Comparison): Generator<Block> {
  const { flushes, zoneNames } = comparison;
  if (flushes.length === 0) return;
  const { shown, folded } = notableFlushes(comparison);
  yield heading('Flushes');
  for (const index of shown) yield* flushBlocks(flushView(flushes[index], index, zoneNames));
  if (folded) yield item(folded);
}

export function comparisonReport(
  incident: Incident,
  selection: FlowSelection,
): Report<CompareResult> {
  const { readings, steps, series } = incident;
  const { comparison } = selection;
  const { before, after, counts, logs, replySourceChanged } = comparison;
  const { timing, doubts } = comparison.evidence;
  const { overall } = series;
  let concluded: Conclusion | undefined;
  const conclusion = (): Conclusion => (concluded ??= concludeStep(comparison));
  return {
    title: `Conntrack comparison: ${before.label} → ${after.label}`,
    problems: [...incident.problems, ...comparison.problems],
    conclusion,
    json: () => ({
      conclusion: conclusionText(conclusion()),
      counts,
      replySourceChanged,
      before: dumpJson(before, timing.before),
      after: dumpJson(after, timing.after),
      interval: timing.interval,
      doubts: doubts.map((doubt) => ({ kind: doubt.kind, reason: describeDoubt(doubt).message })),
      steps: overall && series.neighbours.map((each) => stepJson(each, selection)),
      overall: overall && stepJson(overall, selection),
      ...inputsJson(readings, logs),
      flushes: comparison.flushes.map(flushJson),
      flows: flowsJson(selection, selection.names),
    }),
    table: () => flowTable(selection),
    *blocks(capped) {
      yield* conclusionBlocks(conclusion(), dumpToUndoStep(comparison) !== undefined);
      yield countsBlock(comparison);
      yield* inputBlocks(readings, logs);
      yield item(`The dumps are ${describeInterval(timing) ?? 'an unknown time apart'}.`);
      yield* stepBlocks(steps, capped);
      yield* flushesBlocks(comparison);
      yield* allFlowBlocks(selection, capped);
    },
  };
}

/** One flow or entry, for pasting into a ticket. */
export function detailMarkdown({ verdict, summary, notes, entries, flushes }: Detail): string {
  const lines = entries.flatMap((entry) => [
    `# ${entry.label}, ${place(entry)}`,
    entry.words.map(({ text }) => text).join(' '),
  ]);
  return [
    ...markdown([
      paragraph([verdict ? `${verdict}: ${summary}` : summary, ...notes].join(' ')),
      code(lines),
      ...flushes.flatMap(flushBlocks),
    ]),
  ].join('');
}
