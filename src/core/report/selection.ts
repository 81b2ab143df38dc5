// Filters run on the real inputs. The rows that they choose are shown from the same places in
// `shown`, which is the real result again or its anonymised copy.
import { remembered } from '../base/lists';
import { listed } from '../base/words';
import type { Comparison } from '../compare/comparison';
import type { Incident } from '../compare/incident';
import { isFlagged, VERDICTS } from '../compare/verdicts/verdicts';
import { hasDump, type Investigation } from '../investigation/investigation';
import type { FilterContext } from '../query/subject';
import { selectEntries, type EntryQuery } from '../views/entry-list';
import { FLAGGED, selectFlows, verdictWords, type FlowQuery } from '../views/flow-list';
import type { SnapshotListing } from './explanation-report';
import type { EntrySelection } from './parts/entries';
import type { FlowListing, FlowSelection } from './parts/flows';

export const hasFilter = ({ filter }: { filter: string }): boolean => filter.trim() !== '';

/** A filter's text holds addresses and names. */
export function filterNote(filter: string, isAnonymous: boolean): string | undefined {
  if (!hasFilter({ filter })) return undefined;
  return `Only those that match ${isAnonymous ? 'a filter' : `the filter "${filter.trim()}"`}.`;
}

export function entrySelection(
  real: FilterContext & { investigation: Investigation },
  shown: Investigation,
  query: EntryQuery,
): EntrySelection<SnapshotListing> {
  const { investigation, findings } = real;
  const shownDumps = shown.snapshots.filter(hasDump);
  const listings = investigation.snapshots.filter(hasDump).map((own, index) => {
    const rows = selectEntries(own.dump.table, query, { snapshot: own, investigation, findings });
    const snapshot = shownDumps[index];
    const { file, table } = snapshot.dump;
    return { snapshot, file, table, names: snapshot.context.names, rows };
  });
  return { listings, note: filterNote(query.filter, shown !== investigation) };
}

function verdictsNote({ verdicts, replySource }: FlowQuery): string | undefined {
  if (replySource) return 'Only flows whose reply source changed.';
  const areFlagged =
    verdicts.length === FLAGGED.length && FLAGGED.every((each) => verdicts.includes(each));
  if (areFlagged || verdicts.length === VERDICTS.length) return undefined;
  return `Only these verdicts: ${listed(verdicts.map(verdictWords)) || 'none'}.`;
}

function flowsNote(query: FlowQuery, isAnonymous: boolean): string | undefined {
  const notes = [
    verdictsNote(query),
    query.flush !== undefined && 'Only those linked to one flush.',
    filterNote(query.filter, isAnonymous),
  ];
  return notes.filter(Boolean).join(' ') || undefined;
}

/** One query's flows in the steps of a series, each worked out when it is first asked for. */
export class StepFlows {
  private readonly selected = new Map<Comparison, Int32Array>();

  constructor(
    private readonly real: Incident,
    private readonly shown: Incident,
    private readonly query: FlowQuery,
  ) {}

  hasFlagged(step: number): boolean {
    return isFlagged(this.worstVerdict(step));
  }

  /** The incident's worst step, unless a filter finds worse flows in another. */
  worstStep(): number {
    const { steps, worst } = this.real;
    if (!hasFilter(this.query)) return worst;
    const isWorse = (step: number, other: number): boolean =>
      this.worstVerdict(step) < this.worstVerdict(other);
    return [...steps.keys()].reduce((found, step) => (isWorse(step, found) ? step : found), worst);
  }

  ofStep(step: number): FlowSelection {
    const { real, shown, query } = this;
    return {
      ...this.listing(step),
      names: shown.investigation.names,
      note: flowsNote(query, shown !== real),
      isFiltered: hasFilter(query),
    };
  }

  everyStep(): FlowListing[] {
    return this.real.steps.map((_, step) => this.listing(step));
  }

  private listing(step: number): FlowListing {
    return { comparison: this.shown.steps[step], ids: this.idsOf(step) };
  }

  private idsOf(step: number): Int32Array {
    const comparison = this.real.steps[step];
    return remembered(this.selected, comparison, () =>
      selectFlows(comparison, this.query, this.real),
    );
  }

  /** A verdict's code. Flows come worst first. */
  private worstVerdict(step: number): number {
    const id = this.idsOf(step).at(0);
    return id === undefined ? Infinity : this.real.steps[step].verdicts[id];
  }
}
