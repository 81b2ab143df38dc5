import { remembered } from '../../base/lists';
import { analyze } from '../../diagnose/analysis';
import { diagnose, examineStep, type Diagnosis } from '../../diagnose/diagnosis';
import type { Comparison } from '../../compare/comparison';
import { incidentOf, type Incident } from '../../compare/incident';
import { worstOf } from '../../compare/outcome';
import { seriesOf, type Series } from '../../compare/series';
import { flaggedIn } from '../../compare/verdicts/verdicts';
import { Subject } from '../../connections/subject';
import type { Examination } from '../../findings/engine/examination';
import { hasDump, type DumpSnapshot, type Investigation } from '../../investigation/investigation';
import { narrow } from '../../investigation/narrow';
import { timelineOf } from '../../timeline/timeline';
import { listingsOf } from './listings';
import type { ListedSnapshot } from './listed-snapshot';
import { timelineView, type TimelineView } from './timeline-view';
import { trackOf, type Track } from './tracks';

type PanelKind = 'compare' | 'analyze' | 'diagnose';

/** The keys of one snapshot or two; or the number of a step from one to the next. */
type Choice = readonly string[] | number;

/** The two snapshots whose flows a panel lists. */
export interface ComparedPair {
  before: DumpSnapshot;
  after: DumpSnapshot;
  comparison: Comparison;
  series: Series;
}

export type Focus = ({ kind: 'snapshot' } & ListedSnapshot) | ({ kind: 'compare' } & ComparedPair);

/**
 * An investigation as a panel shows it. Every panel lists one snapshot or compares two. The kinds
 * differ in where they start, and in that a diagnosis stays on top whatever is listed.
 */
export class PanelModel {
  /** Of the whole investigation. Only a diagnosis has it. */
  readonly diagnosis?: Diagnosis;
  /** One for each node. */
  readonly series: readonly Series[];
  readonly tracks: Track[];
  private readonly timelines = new Map<Series, TimelineView>();
  private readonly dumps: readonly DumpSnapshot[];
  private ownSubject?: Subject;

  constructor(
    readonly kind: PanelKind,
    readonly investigation: Investigation,
  ) {
    const { nodes, snapshots } = investigation;
    this.series = nodes.map((node) => seriesOf(investigation, node));
    this.dumps = snapshots.filter(hasDump);
    if (kind === 'diagnose') this.diagnosis = diagnose(investigation);
    const findings = this.diagnosis?.findings ?? [];
    this.tracks = this.series.map((series) => trackOf(series, findings, kind === 'compare'));
  }

  /** What a connection is traced through. */
  get subject(): Subject {
    return (this.ownSubject ??= this.diagnosis?.subject ?? new Subject(this.investigation));
  }

  /** Two dumps show no more than their comparison does, unless a recorder is adding to them. */
  timelineOf(series: Series): TimelineView | undefined {
    const fewest = this.investigation.journals.length > 0 ? 2 : 3;
    if (series.snapshots.length < fewest) return undefined;
    return remembered(this.timelines, series, () =>
      timelineView(timelineOf(series, this.diagnosis?.findings)),
    );
  }

  /** A choice that the inputs no longer allow gives way to the usual start. */
  focusOn(choice: Choice | undefined): Focus | undefined {
    const [first, second] = this.chosen(choice) ?? this.start();
    if (!first) return undefined;
    const [series] = this.series.filter(({ node }) => node.name === first.node);
    if (second) {
      const comparison = series.between(first, second);
      return { kind: 'compare', before: first, after: second, comparison, series };
    }
    const diagnosis = this.diagnosis ?? analyze(this.investigation, first);
    return { kind: 'snapshot', snapshot: first, diagnosis, series };
  }

  /** The findings behind the conclusion that the panel shows. */
  examinationOf(focus: Focus | undefined): Examination | undefined {
    if (this.diagnosis || !focus) return this.diagnosis;
    return focus.kind === 'snapshot' ? focus.diagnosis : examineStep(focus.comparison);
  }

  private chosen(choice: Choice | undefined): DumpSnapshot[] | undefined {
    if (choice === undefined) return undefined;
    const isStep = typeof choice === 'number';
    const snapshots = isStep
      ? this.dumps.slice(choice, choice + 2)
      : this.dumps.filter(({ key }) => choice.includes(key));
    const isWhole = snapshots.length === (isStep ? 2 : choice.length);
    return isWhole && snapshots.every(({ node }) => node === snapshots[0].node)
      ? snapshots
      : undefined;
  }

  private start(): DumpSnapshot[] {
    if (this.kind === 'compare' && this.dumps.length > 1) return this.worstStep();
    const finding = this.diagnosis?.findings.find(({ entries }) => entries.length > 0);
    const listing = finding && listingsOf(finding, this.investigation).at(0);
    // With no finding, the conclusion may still tell of flows that a step has flagged.
    const step = this.diagnosis?.step;
    const isFlagged = step !== undefined && flaggedIn(step.counts) > 0;
    const ofStep = isFlagged ? [step.snapshots.before.key, step.snapshots.after.key] : undefined;
    return this.chosen(listing?.keys ?? ofStep) ?? this.dumps.slice(-1);
  }

  private worstStep(): DumpSnapshot[] {
    const [{ neighbours, overall }] = this.series;
    const { before, after } = worstOf(neighbours, overall).snapshots;
    return [before, after];
  }
}

/** For a report on a pair: the node's steps if it is one of them, else the two alone. */
export function incidentAround({ before, after, comparison, series }: ComparedPair): {
  incident: Incident;
  step: number;
} {
  const { investigation, snapshots } = series;
  const isStep =
    snapshots[snapshots.indexOf(before) + 1] === after || comparison === series.overall;
  const incident = incidentOf(
    narrow(investigation, isStep ? series.node.snapshots : [before, after]),
  );
  return { incident, step: isStep ? incident.steps.indexOf(comparison) : 0 };
}
