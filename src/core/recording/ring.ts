// Decides which file of a recording makes room for new ones.
import type { RecordedKind, RecordedName } from './file-names';
import type { Pin, PinCause } from './journal';
import { MOST_FILES } from './limits';

export interface RingFile extends RecordedName {
  name: string;
  size: number;
  /** When it was last written to. */
  end: number;
  /** It is still needed: the latest capture, or the events being written. */
  inUse?: boolean;
}

/** How the room that pins leave is divided. What one kind does not need goes to the others. */
const SHARES: Record<RecordedKind, number> = { table: 0.5, events: 0.4, thinned: 0.1 };
const KINDS = Object.keys(SHARES) as RecordedKind[];
/** Captures further apart than this say little when compared. */
const WIDEST_STEP_MS = 3_600_000;

/** How long before it is noticed a burst may have begun. Pickups come as connections next speak. */
const LEAD_MS: Record<PinCause, number> = { deletions: 1000, pickups: 10_000, shrink: 0 };

/** The last capture that a burst cannot have touched. */
export function captureBefore(
  tables: readonly RingFile[],
  { cause, time }: Pick<Pin, 'cause' | 'time'>,
): RingFile | undefined {
  return tables.findLast(({ end }) => end <= time - LEAD_MS[cause]) ?? tables.at(0);
}

/** The captures that show a burst. They are never dropped. */
function capturesAround(tables: readonly RingFile[], pin: Pin): (RingFile | undefined)[] {
  const last = tables.findLastIndex(({ time }) => time <= pin.time);
  // A table is seen to have shrunk only when the capture after that has been taken.
  const before = pin.cause === 'shrink' ? tables[last - 1] : captureBefore(tables, pin);
  return [before, tables[last], tables[last + 1]];
}

const isPinned = (file: RingFile, pins: readonly Pin[]): boolean =>
  pins.some(({ from, to }) => file.end >= from && file.time <= to);

/**
 * The capture whose loss leaves the smallest hole for its age, so that captures lie further apart
 * the older they are. When every hole would be too wide, the oldest.
 */
function leastNeeded(tables: readonly RingFile[], free: readonly RingFile[]): RingFile {
  const isFree = new Set(free);
  const latest = tables[tables.length - 1].time;
  let best = { table: free[0], cost: Infinity };
  for (let index = 1; index < tables.length - 1; index++) {
    const table = tables[index];
    const hole = tables[index + 1].time - tables[index - 1].time;
    const cost = hole / (latest - table.time);
    if (isFree.has(table) && hole <= WIDEST_STEP_MS && cost < best.cost) best = { table, cost };
  }
  return best.table;
}

const sizeOf = (files: readonly RingFile[]): number =>
  files.reduce((sum, { size }) => sum + size, 0);

/** Of the kind that is furthest above its share, if any has more than `keep` files to give. */
function choose(
  files: readonly RingFile[],
  mayGo: (file: RingFile) => boolean,
  keep = 0,
): RingFile | undefined {
  const groups = KINDS.map((kind) => {
    const all = files.filter((file) => file.kind === kind);
    const free = all.filter(mayGo);
    return { kind, all, free, fill: sizeOf(free) / SHARES[kind] };
  });
  const givers = groups.filter(({ free }) => free.length > keep);
  const giver = givers.sort((a, b) => b.fill - a.fill).at(0);
  return giver?.kind === 'table' ? leastNeeded(giver.all, giver.free) : giver?.free[0];
}

/**
 * The next file to thin, if it holds events, or else to drop. Undefined when the files fit in
 * `room` bytes, or when none may go. `files` are oldest first.
 */
export function nextToGo(
  files: readonly RingFile[],
  pins: readonly Pin[],
  room: number,
): RingFile | undefined {
  const isTooLarge = sizeOf(files) > room;
  if (!isTooLarge && files.length <= MOST_FILES) return undefined;
  const tables = files.filter(({ kind }) => kind === 'table');
  const essential = new Set(pins.flatMap((pin) => capturesAround(tables, pin)));
  const isSpare = (file: RingFile): boolean => !file.inUse && !essential.has(file);
  const isLoose = (file: RingFile): boolean => isSpare(file) && !isPinned(file, pins);
  if (!isTooLarge) return choose(files, isLoose, MOST_FILES);

  // The latest capture may turn out to lie inside the next burst. Then this one shows the time before.
  const reserve = tables.at(-2);
  return (
    choose(files, (file) => isLoose(file) && file !== reserve) ??
    choose(files, (file) => isSpare(file) && file !== reserve && file.kind !== 'thinned') ??
    choose(files, (file) => isSpare(file) && file === reserve)
  );
}
