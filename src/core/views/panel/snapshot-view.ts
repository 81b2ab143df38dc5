import type { Location } from '../../base/problem';
import { clockTime, dateAndTime } from '../../base/time';
import { entries } from '../../base/words';
import type { Node, Snapshot } from '../../investigation/investigation';
import type { SnapshotTime } from '../../investigation/snapshot-time';
import { differences, shortFileName, toldApart } from '../../wording/short-names';

interface TimeView {
  ms: number;
  text: string;
  from: SnapshotTime['from'];
}

export interface SnapshotView {
  key: string;
  node: string;
  /** Its dump's file, and the line if that holds several. */
  label: string;
  /** The label, but of a long path only what tells it from the node's other snapshots. */
  title: string;
  /** As short as can be: `before`, `after`, or a time of day. */
  moment: string;
  start: Location;
  /** Undefined if it has no dump. */
  size?: string;
  time?: TimeView;
}

/** A label of more parts than `moment/file` is a path into a folder. */
const SHORT_PATH_PARTS = 2;

export function timeView(time: SnapshotTime | undefined): TimeView | undefined {
  return time && { ms: time.ms, text: dateAndTime(time), from: time.from };
}

/** Of each path, the parts that not all of them have. Of a lone one, the last. */
function tellingParts(labels: readonly string[]): string[] {
  const paths = labels.map((label) => label.split('/'));
  return differences(paths).map((parts, index) => parts.join('/') || shortFileName(labels[index]));
}

/** A name that is longer than a time of day gives way to that. */
const LONGEST_MOMENT = 'hh:mm:ss UTC'.length;
const EXTENSIONS = /(?:\.(?:txt|log|out|conntrack|xml|gz|xz))+$/;

const areDistinct = (texts: readonly string[]): boolean => new Set(texts).size === texts.length;

function momentsOf(snapshots: readonly Snapshot[], distinct: string[]): string[] {
  const stems = distinct.map((name) => name.replace(EXTENSIONS, ''));
  const names = areDistinct(stems) ? stems : distinct;
  const clocks = snapshots.flatMap(({ time }) => (time ? clockTime(time) : []));
  const areTelling = names.length > 1 && names.every(({ length }) => length <= LONGEST_MOMENT);
  return !areTelling && clocks.length === names.length && areDistinct(clocks)
    ? clocks
    : toldApart(names);
}

function startOf({ dump, pieces, label }: Snapshot): Location {
  if (dump) return { file: dump.file, line: dump.table.line[0] ?? 1 };
  const { file = label, line = 1 } = pieces.at(0) ?? {};
  return { file, line };
}

export function snapshotViews({ snapshots }: Node): SnapshotView[] {
  if (snapshots.length === 0) return [];
  const distinct = tellingParts(snapshots.map(({ label }) => label));
  const moments = momentsOf(snapshots, distinct);
  const titles = toldApart(
    snapshots.map(({ label }, index) => {
      const path = label.split('/');
      if (path.length <= SHORT_PATH_PARTS) return label;
      return snapshots.length > 1 ? distinct[index] : path[0];
    }),
  );
  return snapshots.map((snapshot, index) => {
    const { key, node, label, dump, time } = snapshot;
    return {
      key,
      node,
      label,
      title: titles[index],
      moment: moments[index],
      start: startOf(snapshot),
      size: dump && entries(dump.table.size),
      time: timeView(time),
    };
  });
}
