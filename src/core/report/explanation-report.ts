import { counted, listed } from '../base/words';
import { ovnZonesOf } from '../connections/ovn-zones';
import { explainerOf } from '../explain/explainer';
import { RULES_VERDICTS, type RuleCheck, type RulesVerdict } from '../explain/rule-check';
import type { DumpSnapshot, Investigation } from '../investigation/investigation';
import type { Entry } from '../table/entry';
import { allRows } from '../table/row-index';
import { describeTranslation } from '../wording/entry';
import { place } from '../wording/flush-view';
import { item, paragraph, type Block, type Cell, type Report } from './document';
import {
  eachEntry,
  entryCells,
  entryColumns,
  listBlocks,
  NAME_COLUMNS,
  nameCells,
  sizeOf,
  type EntrySelection,
  type Listing,
} from './parts/entries';
import { investigationJson, problemsOf, readBlocks } from './parts/investigation';
import type { ExplainedEntry, ExplainResult, RulesResult } from './results';

export type SnapshotListing = Listing & { snapshot: DumpSnapshot };
type Selection = EntrySelection<SnapshotListing>;

const VERDICT_WORDS: Readonly<Record<RulesVerdict, [one: string, many: string]>> = {
  agrees: ['agrees', 'agree'],
  differs: ['differs', 'differ'],
  unknown: ['is unknown', 'are unknown'],
};
const DIFFERS_MEANS =
  'An entry that differs keeps a NAT that a new connection would not get. That alone is no fault.';

function rulesJson({ verdict, lines, unknown }: RuleCheck): RulesResult {
  return {
    verdict,
    lines: lines.map(({ file, line }) => ({ file, line })),
    unknown: unknown?.what.message,
    needs: unknown?.needs,
  };
}

function explained(entry: Entry, { file, snapshot }: SnapshotListing, row: number): ExplainedEntry {
  const explainer = explainerOf(snapshot);
  const check = explainer.check(row);
  return Object.assign(entry, {
    file,
    summary: describeTranslation({ snapshot, row }).message,
    names: explainer.names(row),
    rules: check && rulesJson(check),
  });
}

function* explanationTable({ listings }: Selection): Generator<readonly Cell[]> {
  yield [...entryColumns(), ...NAME_COLUMNS, 'file', 'summary', 'rules', 'rule_lines'];
  yield* eachEntry(listings, (entry, listing, row) => {
    const { file, summary, rules } = explained(entry, listing, row);
    const ruleLines = rules?.lines.map(place).join(' ');
    return entryCells(entry).concat(
      nameCells(entry, listing.names),
      file,
      summary,
      rules?.verdict,
      ruleLines,
    );
  });
}

function explanationItem(entry: Entry, listing: SnapshotListing, row: number): Block {
  const explainer = explainerOf(listing.snapshot);
  const verdict = explainer.verdict(row);
  const { message } = describeTranslation({ snapshot: listing.snapshot, row });
  const where = place({ file: listing.file, line: entry.line });
  return item(`${verdict ? `${where} (${verdict})` : where}: ${message}`);
}

/** Counts the entries by their verdicts. Those that no rules were given for are left out. */
function tally({ listings }: Selection): Record<RulesVerdict, number> {
  const counts = { agrees: 0, differs: 0, unknown: 0 };
  for (const { snapshot, rows } of listings) {
    const explainer = explainerOf(snapshot);
    for (const row of rows) {
      const verdict = explainer.verdict(row);
      if (verdict) counts[verdict]++;
    }
  }
  return counts;
}

function verdictsInWords(selection: Selection): string {
  const total = sizeOf(selection);
  const counts = tally(selection);
  const judged = RULES_VERDICTS.filter((verdict) => counts[verdict] > 0);
  if (judged.length === 0) {
    const source = selection.listings.some(({ snapshot }) => ovnZonesOf(snapshot))
      ? "OVN's northbound database, ovnnb_db.db"
      : 'the output of iptables-save or nft list ruleset';
    const advice = `Give ${source} (--context).`;
    return `No rules were given for these entries, so their NAT was not checked. ${advice}`;
  }
  const shares = judged.map((verdict) => counted(counts[verdict], ...VERDICT_WORDS[verdict]));
  const unjudged = total - judged.reduce((sum, verdict) => sum + counts[verdict], 0);
  if (unjudged > 0) shares.push(counted(unjudged, 'is outside them', 'are outside them'));
  const meaning = counts.differs > 0 ? ` ${DIFFERS_MEANS}` : '';
  const subject = counted(total, 'entry was', 'entries were');
  return `${subject} checked against the rules: ${listed(shares)}.${meaning}`;
}

/** That no entry differs means little unless it is said how many could be judged. */
function overview(selection: Selection): string {
  if (sizeOf(selection) > 0) return verdictsInWords(selection);
  const listings = selection.listings.map((own) => ({ ...own, rows: allRows(own.table.size) }));
  if (sizeOf({ listings }) === 0) return 'There is no entry to explain.';
  return `No entry matches the filter. ${verdictsInWords({ listings })}`;
}

/** Each entry, with its names and what the rules make of it. */
export function explanationReport(
  investigation: Investigation,
  selection: Selection,
): Report<ExplainResult> {
  const { listings } = selection;
  return {
    title: `Conntrack entries explained: ${listed(
      listings.map(({ snapshot }) => snapshot.label),
      3,
    )}`,
    problems: problemsOf(investigation),
    json: () => ({
      conclusion: overview(selection),
      ...investigationJson(investigation),
      entries: eachEntry(listings, explained),
    }),
    table: () => explanationTable(selection),
    *blocks(capped) {
      yield paragraph(overview(selection));
      yield* readBlocks(investigation);
      yield* listBlocks(selection, eachEntry(listings, explanationItem), capped);
    },
  };
}
