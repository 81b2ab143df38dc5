// A recording's journal says what its captures and events cannot: when it was not looking, and
// what it keeps for good. Its times are the node's, in epoch milliseconds once read.
import { MARK } from '../base/capture-format';
import { ProblemList, type Problem } from '../base/problem';
import { quote, say } from '../base/sentence';

const FORMAT = 1;
export const JOURNAL_HEADER = `${MARK} recording format=${FORMAT}`;

const GAP_CAUSES = [
  'events-lost',
  'no-events',
  'no-captures',
  'disk-full',
  'reboot',
  'crash',
  'stopped',
] as const;
export type GapCause = (typeof GAP_CAUSES)[number];

const PIN_CAUSES = ['deletions', 'pickups', 'shrink'] as const;
export type PinCause = (typeof PIN_CAUSES)[number];

/** A time in which events, captures or both are missing. */
export interface Gap {
  cause: GapCause;
  from: number;
  /** Absent while it lasts, and when the recorder died in it. */
  to?: number;
  line: number;
}

/** A burst at `time`. The files from `from` to `to` outlast all others. */
export interface Pin {
  cause: PinCause;
  time: number;
  from: number;
  to: number;
}

/** Whose table is recorded, as far as that is known. */
export interface RecordedNode {
  host?: string;
  bootId?: string;
  /** The inode of its network namespace, which holds for one boot. */
  netns?: string;
  /** `script`, or a digest of a command that prints only a table and so may reach any node. */
  source?: string;
}

export const SCRIPT_SOURCE = 'script';

/** From one start of the recorder to its stop. */
export interface Run extends RecordedNode {
  from: number;
  /** Absent while it runs, and when it died. */
  to?: number;
  pid?: number;
}

export interface Journal {
  file: string;
  runs: Run[];
  gaps: Gap[];
  pins: (Pin & { line: number })[];
  problems: Problem[];
}

export type JournalEntry =
  | { kind: 'start'; time: number; node: RecordedNode; pid: number }
  | { kind: 'stop'; time: number }
  | { kind: 'gap'; time: number; cause: GapCause; to?: number }
  /** Ends the gap of this cause that was written with no end. */
  | { kind: 'resume'; time: number; cause: GapCause }
  | ({ kind: 'pin' } & Pin);

const isoTime = (ms: number): string => new Date(ms).toISOString();

function fieldsOf(entry: JournalEntry): Record<string, string | number | undefined> {
  switch (entry.kind) {
    case 'start': {
      const { host, bootId, netns, source } = entry.node;
      return { host, 'boot-id': bootId, netns, source, pid: entry.pid };
    }
    case 'stop':
      return {};
    case 'gap':
      return { cause: entry.cause, to: entry.to && isoTime(entry.to) };
    case 'resume':
      return { cause: entry.cause };
    case 'pin':
      return { cause: entry.cause, from: isoTime(entry.from), to: isoTime(entry.to) };
  }
}

export function journalLine(entry: JournalEntry): string {
  const fields = Object.entries(fieldsOf(entry)).filter(([, value]) => value);
  return [isoTime(entry.time), entry.kind, ...fields.map((field) => field.join('='))].join(' ');
}

const ISO_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{3})?Z$/;

function timeOf(text = ''): number | undefined {
  const ms = ISO_TIME.test(text) ? Date.parse(text) : NaN;
  return Number.isNaN(ms) ? undefined : ms;
}

/** A later release may add fields, so unknown ones pass. */
function entryOn(text: string): JournalEntry | undefined {
  const [stamp, kind, ...words] = text.split(/\s+/);
  const fields = new Map(words.map((word) => word.split('=', 2) as [string, string]));
  const time = timeOf(stamp);
  const from = timeOf(fields.get('from'));
  const to = timeOf(fields.get('to'));
  if (time === undefined || (fields.has('to') && to === undefined)) return undefined;
  if (kind === 'stop') return { kind, time };
  if (kind === 'start') {
    const [host, bootId, netns, source] = ['host', 'boot-id', 'netns', 'source'].map(
      (key) => fields.get(key) || undefined,
    );
    return { kind, time, node: { host, bootId, netns, source }, pid: Number(fields.get('pid')) };
  }
  if (kind === 'pin') {
    const cause = PIN_CAUSES.find((each) => each === fields.get('cause'));
    if (!cause || from === undefined || to === undefined) return undefined;
    return { kind, time, cause, from, to };
  }
  const cause = GAP_CAUSES.find((each) => each === fields.get('cause'));
  if (!cause) return undefined;
  if (kind === 'gap') return { kind, time, cause, to };
  return kind === 'resume' ? { kind, time, cause } : undefined;
}

function endGaps(gaps: readonly Gap[], time: number): void {
  for (const gap of gaps) gap.to ??= time;
}

function take({ runs, gaps, pins }: Journal, entry: JournalEntry, line: number): void {
  const { time } = entry;
  if (entry.kind === 'start') {
    endGaps(gaps, time);
    runs.push({ from: time, ...entry.node, pid: entry.pid || undefined });
  } else if (entry.kind === 'stop') {
    endGaps(gaps, time);
    const run = runs.at(-1);
    if (run) run.to = time;
  } else if (entry.kind === 'gap') {
    gaps.push({ cause: entry.cause, from: time, to: entry.to, line });
  } else if (entry.kind === 'resume') {
    const gap = gaps.findLast(({ cause }) => cause === entry.cause);
    if (gap) gap.to ??= time;
  } else {
    pins.push({ cause: entry.cause, time, from: entry.from, to: entry.to, line });
  }
}

const HEADER = new RegExp(`^\\s*${MARK} recording format=\\d`);

export const isJournal = (start: string): boolean => HEADER.test(start);

export function readJournal(file: string, text: string): Journal {
  const journal: Journal = { file, runs: [], gaps: [], pins: [], problems: [] };
  const problems = new ProblemList(file);
  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) {
    const line = raw.trim();
    if (!line || line.startsWith('#')) continue;
    const entry = entryOn(line);
    if (entry) take(journal, entry, index + 1);
    else problems.add(index + 1, say('unread')`Not read: ${quote(line)} is no line of a journal.`);
  }
  return { ...journal, problems: problems.toArray() };
}

/** What to call each gap, on a timeline or in a list. */
export const GAP_WORDS: Record<GapCause, string> = {
  'events-lost': 'Events came faster than they could be read, and some were lost.',
  'no-events': 'No events could be received.',
  'no-captures': 'Capturing the table failed.',
  'disk-full': 'The disk was full.',
  reboot: 'The node was restarted.',
  crash: 'The recorder ended without being stopped.',
  stopped: 'The recorder was stopped.',
};

export const PIN_WORDS: Record<PinCause, string> = {
  deletions: 'Many entries were deleted before their time.',
  pickups: 'Many connections were picked up mid-stream.',
  shrink: 'More than half of the established entries left the table.',
};
