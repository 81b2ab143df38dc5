import type { Stamp } from '../../base/time';
import { isHalfOrMore } from '../../connections/measures';
import { scopeTest, type Scope } from '../../table/scope';
import type { StepEvents } from '../links/flow-events';
import type { Pairing } from '../pairing/pairing';

/** It happened between these times. */
export interface TimeSpan {
  from: Stamp;
  to: Stamp;
}

/** Pickups come thickest right after their flush. This is the stretch in which they are counted. */
const ONSET_MS = 5000;
/** A silence of this many of their usual gaps would have had a pickup in it. */
const SILENT_GAPS = 3;
const LEAST_LEAD_MS = 1000;

/** When a flush that no log dates came: just before its pickups set in. Strays may lie earlier. */
export function onsetOfPickups(
  { before, texts }: Pairing,
  { flows }: StepEvents,
  scope: Scope,
): TimeSpan | undefined {
  const covers = scopeTest(scope, before, texts);
  const times = [...flows].flatMap(([old, { lost }]) =>
    lost?.time && covers(old) ? lost.time : [],
  );
  if (times.length === 0) return undefined;
  times.sort((a, b) => a.ms - b.ms);

  let end = 0;
  const following = times.map(({ ms }, at) => {
    while (end < times.length && times[end].ms <= ms + ONSET_MS) end++;
    return end - at;
  });
  const most = following.reduce((a, b) => Math.max(a, b));
  const onset = following.findIndex((count) => isHalfOrMore(count, most));
  const to = times[onset];
  const lead = Math.max(LEAST_LEAD_MS, (SILENT_GAPS * ONSET_MS) / following[onset]);
  return { from: { ...to, ms: Math.floor(to.ms - lead) }, to };
}
