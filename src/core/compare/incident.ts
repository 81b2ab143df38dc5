import { InputError, type Problem } from '../base/problem';
import { say } from '../base/sentence';
import type { Reading } from '../dump/dump-reader';
import { tooFewDumps, type Dump } from '../dump/dumps';
import type { Investigation } from '../investigation/investigation';
import type { Comparison } from './comparison';
import { worstOf } from './outcome';
import { seriesOf, type Series } from './series';

/** What `compare` is about: two or more dumps of one node, in order. */
export interface Incident {
  investigation: Investigation;
  series: Series;
  readings: readonly Reading[];
  /** Each dump with the next. With three or more, the first with the last comes after those. */
  steps: Comparison[];
  /** The index of the step with the most damage. */
  worst: number;
  problems: Problem[];
}

function refuseUnlessSeries(readings: readonly Reading[], dumps: readonly Dump[]): void {
  if (readings.length === 0) throw new InputError(say('no-dump')`No dump was found to compare.`);
  if (dumps.length < 2) throw tooFewDumps(readings[0]);
}

export function incidentOf(investigation: Investigation): Incident {
  const { nodes, snapshots, readings, problems } = investigation;
  const dumps = snapshots.flatMap(({ dump }) => dump ?? []);
  refuseUnlessSeries(readings, dumps);
  const series = seriesOf(investigation, nodes[0]);
  const { steps } = series;
  const worst = steps.indexOf(worstOf(series.neighbours, series.overall));
  return { investigation, series, readings, steps, worst, problems };
}
