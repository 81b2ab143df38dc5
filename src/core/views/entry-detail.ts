import { deletionOfEntry } from '../connections/deletion';
import type { Sighting } from '../connections/sighting';
import type { Diagnosis } from '../diagnose/diagnosis';
import { explainerOf } from '../explain/explainer';
import type { Investigation } from '../investigation/investigation';
import { entryAt } from '../table/entry';
import { zoneAt } from '../table/table';
import { describeEntry, describeRules } from '../wording/entry';
import { cites, entryView, type Detail, type RulesView } from './detail';
import { hasZones, type ListedSnapshot } from './panel/listed-snapshot';
import { entryTraceView, type TraceView } from './panel/trace-view';

/** What the rules say of an entry. Undefined where its snapshot has none. */
function rulesView(sighting: Sighting): RulesView | undefined {
  const check = explainerOf(sighting.snapshot).check(sighting.row);
  const sentence = describeRules(sighting);
  if (!check || !sentence) return undefined;
  return {
    verdict: check.verdict,
    sentence,
    lines: check.lines.filter((line) => !cites(sentence, line)),
  };
}

/** Nodes are named where there are several, and zones where the path leaves zone 0. */
function placesOf(hops: readonly Sighting[], { nodes }: Investigation): string[] {
  const zones = hops.map(({ snapshot, row }) => zoneAt(snapshot.dump.table, row));
  const namesZones = zones.some((zone) => zone !== 0);
  return hops.map(({ snapshot }, index) => {
    const words = [nodes.length > 1 && snapshot.node, namesZones && `zone ${zones[index]}`];
    return words.filter(Boolean).join(', ') || 'entry';
  });
}

/** A check may know of a fault that no step models, such as an ACL of OVN. Its word then stands alone. */
function missesWarning(
  { verdict, legs, suspects }: TraceView,
  { snapshot, row }: Sighting,
  { findings }: Diagnosis,
): boolean {
  const showsFault =
    verdict === 'stops' || suspects.length > 0 || legs.some(({ end }) => end !== 'leaves');
  if (showsFault) return false;
  const shown = legs.flatMap(({ steps }) => steps).filter(({ isFolded }) => !isFolded);
  return findings
    .filter(
      ({ severity, step }) => severity === 'warning' && shown.every((own) => own.step !== step),
    )
    .flatMap(({ entries }) => entries)
    .some((own) => own.snapshot === snapshot && own.rows.includes(row));
}

/** One entry, with the same connection in other zones and on other nodes. */
export function entryDetail({ snapshot, diagnosis, series }: ListedSnapshot, row: number): Detail {
  const { subject, investigation } = diagnosis;
  const { table } = snapshot.dump;
  const selected = { snapshot, row };
  const entry = entryAt(table, row);
  const hops = subject.pathsAt(snapshot).of(selected);
  const trace = entryTraceView(subject, selected);
  const places = placesOf(hops, investigation);
  const owner = hasZones(table) && series.zoneNames.describe(table.zone[row]);
  return {
    id: row,
    summary: describeEntry(subject, selected).message,
    notes: owner ? [`Zone ${entry.zone} is ${owner}.`] : [],
    entries: hops.map((hop, index) => ({
      ...entryView(places[index], { ...hop.snapshot.dump, row: hop.row }, investigation.names),
      isOtherHop: hop.snapshot !== snapshot || hop.row !== row,
    })),
    trace: trace.isTelling && !missesWarning(trace, selected, diagnosis) ? trace : undefined,
    rules: rulesView(selected),
    flushes: [],
    moreFlushes: 0,
    deleteCommand: deletionOfEntry(selected, investigation),
  };
}
