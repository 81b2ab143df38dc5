import { say } from '../base/sentence';
import type { Stamp } from '../base/time';
import { digits } from '../base/words';
import { sumOf, type CounterValue, type Statistics } from '../context/counters/counters';
import type { Node } from '../investigation/investigation';
import type { Evidence } from './sighting';

/** One run of `conntrack -S`, with the time of its snapshot. */
interface Reading {
  statistics: Statistics;
  time?: Stamp;
}

/** How a counter moved on one node. Counters count from the boot, or from the namespace's start. */
export interface CounterHistory {
  latest: CounterValue;
  /** Undefined with one reading. */
  earliest?: CounterValue;
  rise?: number;
  from?: Stamp;
  to?: Stamp;
}

/** No counter ever falls. If one did, the node has rebooted, or the readings are of two nodes. */
function follows({ cpus: later }: Statistics, { cpus: earlier }: Statistics): boolean {
  const hasFallen = (cpu: Record<string, number>, index: number): boolean =>
    Object.entries(cpu).some(([name, value]) => name !== 'entries' && later[index][name] < value);
  return later.length === earlier.length && !earlier.some(hasFallen);
}

/** The latest reading, and those before it that it continues. */
function readingsOf({ snapshots }: Node): Reading[] {
  const seen = new Set<Statistics>();
  let run: Reading[] = [];
  for (const { context, time } of snapshots) {
    for (const statistics of context.counters?.readings ?? []) {
      if (seen.has(statistics)) continue;
      seen.add(statistics);
      const previous = run.at(-1);
      if (previous && !follows(statistics, previous.statistics)) run = [];
      run.push({ statistics, time });
    }
  }
  return run;
}

/** By the counter's name in `conntrack -S`. Undefined if it was not collected. */
export function historyOf(node: Node, name: string): CounterHistory | undefined {
  const readings = readingsOf(node).flatMap(({ statistics, time }) => {
    const counter = sumOf(statistics, name);
    return counter ? { counter, time } : [];
  });
  const first = readings.at(0);
  const last = readings.at(-1);
  if (!first || !last) return undefined;
  if (first === last) return { latest: last.counter };
  const lastBefore = readings.findLast(({ counter }) => counter.value === first.counter.value);
  const firstAfter = readings.find(({ counter }) => counter.value === last.counter.value);
  const isTimed = lastBefore?.time !== firstAfter?.time;
  return {
    latest: last.counter,
    earliest: first.counter,
    rise: last.counter.value - first.counter.value,
    from: isTimed ? lastBefore?.time : undefined,
    to: isTimed ? firstAfter?.time : undefined,
  };
}

export function counterEvidence(name: string, { earliest, latest }: CounterHistory): Evidence[] {
  return [...(earliest ? [earliest] : []), latest].map(({ value, location }) => ({
    ...location,
    why: say('counter')`${name} is ${digits(value)}, summed over the CPUs`,
  }));
}
