import { deletionOfEntry } from '../connections/deletion';
import type { Sighting } from '../connections/sighting';
import { explainerOf } from '../explain/explainer';
import { entryAt } from '../table/entry';
import { pathOf } from '../trace/path-end';
import { describeEntry, describeRules } from '../wording/entry';
import { cites, entryView, type Detail, type RulesView } from './detail';
import { hasZones, type ListedSnapshot } from './panel/listed-snapshot';
import { isSame, pathView, placesOf } from './panel/path-view';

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

/** One entry, with the same connection in other zones and on other nodes. */
export function entryDetail({ snapshot, diagnosis, series }: ListedSnapshot, row: number): Detail {
  const { subject, investigation } = diagnosis;
  const { table } = snapshot.dump;
  const selected = { snapshot, row };
  const entry = entryAt(table, row);
  const trace = pathOf(subject, selected);
  const places = placesOf(trace.hops, investigation);
  const owner = hasZones(table) && series.zoneNames.describe(table.zone[row]);
  const hasPath = trace.hops.length > 1 || trace.end !== undefined;
  return {
    id: row,
    summary: describeEntry(subject, selected).message,
    notes: owner ? [`Zone ${entry.zone} is ${owner}.`] : [],
    entries: trace.hops.map((hop, index) => ({
      ...entryView(places[index], { ...hop.snapshot.dump, row: hop.row }, investigation.names),
      isOtherHop: !isSame(hop, selected),
    })),
    path: hasPath ? pathView(trace, selected, investigation) : undefined,
    rules: rulesView(selected),
    flushes: [],
    moreFlushes: 0,
    deleteCommand: deletionOfEntry(selected, investigation),
  };
}
