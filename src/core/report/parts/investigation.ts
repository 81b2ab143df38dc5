// What was read, and how it was sorted.
import type { Problem } from '../../base/problem';
import { dateAndTime, fullTime } from '../../base/time';
import { counted, entries } from '../../base/words';
import { KINDS } from '../../context/kinds';
import { caveatsOfOne } from '../../dump/dumps';
import {
  hasDump,
  latestLogTime,
  type Investigation,
  type Snapshot,
} from '../../investigation/investigation';
import { assumptions } from '../../logs/gather';
import { describeLog, describeReading } from '../../wording/inputs';
import { heading, item, subitem, type Block } from '../document';
import type { InvestigationResult, NodeResult } from '../results';
import { inputsJson } from './inputs';

/** A bundle holds thousands of files that are nothing to us. */
const MOST_UNUSED = 10;
const MOST_SNAPSHOTS = 12;

export function problemsOf({
  problems,
  nodes,
  snapshots,
  logs,
  options,
}: Investigation): Problem[] {
  return [
    ...problems,
    ...snapshots.filter(hasDump).flatMap(({ dump }) => caveatsOfOne(dump)),
    ...nodes.flatMap(({ hostChoice }) => hostChoice.problems),
    ...assumptions(logs, options, latestLogTime(snapshots)),
  ];
}

const contextFiles = ({ pieces }: Snapshot): string[] => [
  ...new Set(pieces.map(({ file }) => file)),
];

function snapshotJson(snapshot: Snapshot): NodeResult['snapshots'][number] {
  const { dump, label, time } = snapshot;
  return {
    file: dump?.file ?? label,
    line: dump?.table.line.at(0),
    time: fullTime(time),
    entries: dump?.table.size,
    context: contextFiles(snapshot),
  };
}

export function investigationJson(investigation: Investigation): InvestigationResult {
  const { nodes, readings, logs, inputs } = investigation;
  return {
    nodes: nodes.map(({ name, snapshots }) => ({ name, snapshots: snapshots.map(snapshotJson) })),
    ...inputsJson(readings, logs),
    unused: inputs.flatMap(({ file, unused }) => (unused ? { file, why: unused.message } : [])),
  };
}

function describeDump({ dump }: Snapshot, { readings }: Investigation): string {
  if (!dump) return 'no entries';
  const reading = readings.find(({ file }) => file === dump.file);
  const isWholeFile = reading?.table.size === dump.table.size;
  return isWholeFile ? describeReading(reading) : entries(dump.table.size);
}

function describeSnapshot(snapshot: Snapshot, investigation: Investigation): string {
  const { label, time, pieces } = snapshot;
  const kinds = new Set(pieces.flatMap(({ kind }) => (kind === 'origin' ? [] : KINDS[kind].title)));
  const facts = [
    describeDump(snapshot, investigation),
    time && `taken ${dateAndTime(time)}`,
    kinds.size > 0 && `with ${[...kinds].join(', ')}`,
  ];
  return `${label}: ${facts.filter(Boolean).join('; ')}`;
}

/** Of a long series, the first and the latest. */
function describeSeries(snapshots: readonly Snapshot[], investigation: Investigation): string[] {
  const describe = (snapshot: Snapshot): string => describeSnapshot(snapshot, investigation);
  if (snapshots.length <= MOST_SNAPSHOTS) return snapshots.map(describe);
  const latest = snapshots.slice(2 - MOST_SNAPSHOTS);
  const between = counted(snapshots.length - latest.length - 1, 'more snapshot');
  return [describe(snapshots[0]), between, ...latest.map(describe)];
}

export function* readBlocks(investigation: Investigation): Generator<Block> {
  const { nodes, logs, inputs } = investigation;
  yield heading('Read');
  for (const { name, snapshots } of nodes) {
    const series = describeSeries(snapshots, investigation);
    if (nodes.length === 1) yield* series.map(item);
    else yield* [item(`Node ${name}`), ...series.map((text) => subitem(text))];
  }
  yield* logs.map((log) => item(`${log.file}: ${describeLog(log)}`));
  const unused = inputs.flatMap(({ file, unused: why }) => (why ? `${file}: ${why.message}` : []));
  if (unused.length === 0) return;
  yield item(`Not used: ${counted(unused.length, 'file')}`);
  yield* unused.slice(0, MOST_UNUSED).map((text) => subitem(text));
  if (unused.length > MOST_UNUSED) yield subitem(`and ${unused.length - MOST_UNUSED} more`);
}
