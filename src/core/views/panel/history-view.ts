import type { Location } from '../../base/problem';
import type { Sentence } from '../../base/sentence';
import { dateAndTime } from '../../base/time';
import { entryOfFlow, isNewFlow } from '../../compare/pairing/flow-ids';
import type { Sighting } from '../../connections/sighting';
import { historyOf } from '../../timeline/history';
import type { HistoryKind } from '../../timeline/history-items';
import type { Focus } from './panel-model';

export interface HistoryView {
  /** The flow or entry that it is of. */
  id: number;
  items: { kind: HistoryKind; time?: string; sentence: Sentence; location: Location }[];
  unlisted: number;
}

/** A history says more than the pane does where there are events, or dumps that are not shown. */
export function hasHistory({ kind, series }: Focus): boolean {
  const shown = kind === 'compare' ? 2 : 1;
  return series.snapshots.length > shown || series.catalog.eventLogs.length > 0;
}

function sightingOf(focus: Focus, id: number): Sighting {
  if (focus.kind === 'snapshot') return { snapshot: focus.snapshot, row: id };
  const { pairing } = focus.comparison;
  const snapshot = isNewFlow(pairing, id) ? focus.after : focus.before;
  return { snapshot, row: entryOfFlow(pairing, id).row };
}

export function historyView(focus: Focus, id: number): HistoryView {
  const { snapshot, row } = sightingOf(focus, id);
  const { items, unlisted } = historyOf(focus.series, snapshot, row);
  return {
    id,
    items: items.map((item) => ({ ...item, time: item.time && dateAndTime(item.time) })),
    unlisted,
  };
}
