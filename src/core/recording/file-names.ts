import type { Run } from './journal';

export const JOURNAL_NAME = 'recording.log';
/** A capture has this ending until it is whole. */
export const UNFINISHED = '.unfinished';

/** `thinned` holds only the deletions and mid-stream pickups of what was an `events` file. */
export type RecordedKind = 'table' | 'events' | 'thinned';

export interface RecordedName {
  kind: RecordedKind;
  /** When the file was begun, to the second. */
  time: number;
}

// The shell script gives these patterns to `grep -E`, so they keep to what both dialects have.
const TIME = '[0-9]{8}T[0-9]{6}Z(_[0-9]+)?';
const PATTERNS: Record<RecordedKind, string> = {
  table: `table-${TIME}[.]conntrack`,
  events: `events-${TIME}[.]log`,
  thinned: `events-${TIME}[.]thinned[.]log`,
};
export const RECORDED_PATTERN = Object.values(PATTERNS).join('|');
export const DRAFT_PATTERN = `(${PATTERNS.table}|${PATTERNS.thinned})[.]unfinished`;

const whole = (pattern: string): RegExp => new RegExp(`^(?:${pattern})$`);
const NAMES = Object.entries(PATTERNS).map(
  ([kind, pattern]) => [kind as RecordedKind, whole(pattern)] as const,
);
const DRAFT = whole(DRAFT_PATTERN);

/** Such as 20261225T104626Z, which sorts by time and suits every file system. */
export const timeInName = (ms: number): string =>
  new Date(ms).toISOString().replace(/[-:]|\.\d+/g, '');

const timeOfName = (name: string): number =>
  Date.parse(name.replace(/^\w+-(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\dZ).*/, '$1-$2-$3:$4:$5'));

export function recordedName(name: string): RecordedName | undefined {
  const kind = NAMES.find(([, pattern]) => pattern.test(name))?.[0];
  return kind && { kind, time: timeOfName(name) };
}

/** Named as a recorder names a file that is not yet whole. */
export const isDraftName = (name: string): boolean => DRAFT.test(name);

/**
 * A name alone does not make a file ours: it may be a copy from another recording. The journal
 * must show that a recorder ran here at the time in the name.
 */
export function isOfRuns(name: string, runs: readonly Run[], lastSeen: number): boolean {
  const time = timeOfName(name);
  return runs.some(({ from, to }, index) => {
    const end = to ?? runs.at(index + 1)?.from ?? lastSeen;
    return time >= from - (from % 1000) && time <= end;
  });
}
