import { digits, percent } from '../base/words';
import type { Analysis } from '../diagnose/analysis';
import type { Bar, Shares } from '../diagnose/breakdown';
import { heading, item, type Block, type Report } from './document';
import { entriesBlocks, entriesJson, entriesTable, type EntrySelection } from './parts/entries';
import { checkBlocks, findingBlocks } from './parts/finding-blocks';
import { findingsJson, findingsTable } from './parts/finding-data';
import { inputsJson } from './parts/inputs';
import { readBlocks } from './parts/investigation';
import type { AnalyzeResult } from './results';

const MOST_VIPS = 10;

const barName = ({ label, note }: Bar): string => (note ? `${label} (${note})` : label);

function sharesOf(bars: readonly Bar[], whole: number): string {
  const share = (bar: Bar): string =>
    `${barName(bar)} ${digits(bar.count)} (${percent(bar.count, whole)})`;
  return bars.map(share).join(', ');
}

function* shareBlocks({ breakdowns, vips, vipCount }: Shares, size: number): Generator<Block> {
  if (size === 0) return;
  yield heading('Who fills the table');
  yield* breakdowns.map(({ title, bars }) => item(`${title}: ${sharesOf(bars, size)}`));
  if (vips.length > 0) yield heading(`VIPs (${digits(vipCount)})`);
  for (const vip of vips.slice(0, MOST_VIPS)) {
    yield item(`${barName(vip)}: ${sharesOf(vip.backends, vip.count)}`);
  }
  if (vipCount > MOST_VIPS) yield item(`and ${digits(vipCount - MOST_VIPS)} more`);
}

/** Findings are always about the whole dump. A selection adds the entries that it holds. */
export function analysisReport(
  analysis: Analysis,
  selection: EntrySelection | undefined,
  all: boolean,
): Report<AnalyzeResult> {
  const { reading, logs, dump } = analysis;
  return {
    title: `Conntrack analysis: ${dump.label}`,
    problems: analysis.problems,
    json: () => ({
      ...findingsJson(analysis, all),
      ...analysis.shares(),
      ...inputsJson([reading], logs),
      entries: selection && entriesJson(selection),
    }),
    table: () => (selection ? entriesTable(selection) : findingsTable(analysis)),
    *blocks(capped) {
      yield* findingBlocks(analysis, all);
      yield* checkBlocks(analysis);
      yield* readBlocks(analysis.investigation);
      yield* shareBlocks(analysis.shares(), dump.table.size);
      if (selection) yield* entriesBlocks(selection, capped);
    },
  };
}
