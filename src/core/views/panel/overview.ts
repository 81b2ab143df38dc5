import { caveatsOfOne } from '../../dump/dumps';
import { dumpToUndoFinding, dumpToUndoStep } from '../../restore/offer';
import { comparisonOverview, type ComparisonOverview } from '../comparison-overview';
import { diagnosisView, type DiagnosisView } from './diagnosis-view';
import { hasHistory } from './history-view';
import { inputsOverview, type Additions, type InputsOverview } from './inputs-overview';
import type { Focus, PanelModel } from './panel-model';
import { snapshotOverview, type SnapshotOverview } from './snapshot-overview';
import type { SnapshotView } from './snapshot-view';
import type { TimelineView } from './timeline-view';
import type { Track } from './tracks';

export type Shown = ComparisonOverview | SnapshotOverview;

/** All that a panel shows but its rows. It is small whatever the size of the tables. */
export interface Overview {
  inputs: InputsOverview;
  tracks: Track[];
  /** There is more to choose from than what is shown. */
  showsTracks: boolean;
  diagnosis?: DiagnosisView;
  /** Undefined with no dump. */
  shown?: Shown;
  /** Of the node that is shown. */
  timeline?: TimelineView;
  /** The key of the snapshot from before the flush that the conclusion tells of. */
  restoreFrom?: string;
  isRecording: boolean;
  hasHistory: boolean;
  /** Why the panel cannot do what it was opened for. */
  lack?: string;
}

function shownOf(focus: Focus, tracks: readonly Track[]): Shown {
  const views = tracks.flatMap(({ snapshots }) => snapshots);
  const viewOf = ({ key }: { key: string }): SnapshotView =>
    views.filter((view) => view.key === key)[0];
  if (focus.kind === 'snapshot') return snapshotOverview(focus, viewOf(focus.snapshot));
  return comparisonOverview(focus.comparison, viewOf(focus.before), viewOf(focus.after));
}

function additionsOf(focus: Focus | undefined): Additions | undefined {
  if (!focus) return undefined;
  const { hosts, problems } = focus.series;
  const own =
    focus.kind === 'compare' ? focus.comparison.problems : caveatsOfOne(focus.snapshot.dump);
  return { hosts, problems: [...problems, ...own] };
}

function lackOf({ kind, investigation }: PanelModel, dumps: number): string | undefined {
  if (kind === 'diagnose') return undefined;
  if (dumps === 1 && kind === 'compare') {
    return 'There is only one dump, so nothing was compared. Add a second with Add Files.';
  }
  if (dumps > 0) return undefined;
  return investigation.choices.namespaces.length > 0
    ? 'No dump was found for this network namespace. Choose another above.'
    : 'No dump was found. Below is what became of each file.';
}

function restoreFrom(
  { diagnosis, investigation }: PanelModel,
  focus: Focus | undefined,
): string | undefined {
  if (diagnosis) return dumpToUndoFinding(diagnosis.findings.at(0), investigation)?.key;
  return focus?.kind === 'compare' ? dumpToUndoStep(focus.comparison)?.key : undefined;
}

export function overviewOf(model: PanelModel, focus: Focus | undefined): Overview {
  const { investigation, kind } = model;
  const { tracks } = model;
  const dumps = investigation.snapshots.filter(({ dump }) => dump).length;
  const diagnosis = focus?.kind === 'snapshot' ? focus.diagnosis : model.diagnosis;
  const isPlainPair = kind === 'compare' && dumps === 2 && focus?.kind === 'compare';
  const isRecording = investigation.journals.length > 0;
  const isOnlyTimeline = tracks.length === 1 && (isRecording || tracks[0].isLong);
  return {
    inputs: inputsOverview(investigation, additionsOf(focus)),
    tracks,
    showsTracks: investigation.snapshots.length > 1 && !isPlainPair && !isOnlyTimeline,
    diagnosis: diagnosis && diagnosisView(diagnosis),
    shown: focus && shownOf(focus, tracks),
    timeline: focus && model.timelineOf(focus.series),
    restoreFrom: restoreFrom(model, focus),
    isRecording,
    hasHistory: focus !== undefined && hasHistory(focus),
    lack: lackOf(model, dumps),
  };
}
