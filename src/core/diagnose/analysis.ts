import type { Problem } from '../base/problem';
import type { Reading } from '../dump/dump-reader';
import { caveatsOfOne, type Dump } from '../dump/dumps';
import type { DumpSnapshot, Investigation } from '../investigation/investigation';
import { lastDump } from '../investigation/last-dump';
import { narrow } from '../investigation/narrow';
import type { Flush } from '../logs/flush';
import { assumptions } from '../logs/gather';
import type { Log } from '../logs/log-reader';
import { ZoneNames } from '../logs/zone-names';
import { breakDown, type Shares } from './breakdown';
import { diagnose, type Diagnosis } from './diagnosis';

/** All that one snapshot can show. */
export interface Analysis extends Diagnosis {
  snapshot: DumpSnapshot;
  dump: Dump;
  /** The text that the dump was read from. */
  reading: Reading;
  logs: readonly Log[];
  flushes: readonly Flush[];
  zoneNames: ZoneNames;
  /** Worked out on first use; a list of problems needs none of it. */
  shares: () => Shares;
  problems: Problem[];
}

export function analyze(whole: Investigation, snapshot = lastDump(whole)): Analysis {
  const investigation = narrow(whole, [snapshot]);
  const { logs, flushes, options, names, readings } = investigation;
  const { dump } = snapshot;
  const [{ hostChoice }] = investigation.nodes;
  const zoneNames = new ZoneNames(logs, [snapshot]);
  let shares: Shares | undefined;
  return {
    ...diagnose(investigation),
    snapshot,
    dump,
    reading: readings.filter(({ file }) => file === dump.file)[0],
    logs,
    flushes,
    zoneNames,
    shares: () => (shares ??= breakDown({ table: dump.table, names, zoneNames })),
    problems: [
      ...investigation.problems,
      ...caveatsOfOne(dump),
      ...hostChoice.problems,
      ...assumptions(logs, options),
    ],
  };
}
