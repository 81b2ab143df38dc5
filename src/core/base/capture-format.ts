// The lines that a capture adds to the output of the programs that it runs.

/** Format 1 holds a table. Format 2 holds the output of several commands, each under a mark. */
export const TABLE_FORMAT = 1;
export const CONTEXT_FORMAT = 2;

export const MARK = '# conntrack-lens';
/** The command whose output is the table. */
export const TABLE_COMMAND = 'conntrack -L';
/** The kernel's own list, for a node that has no conntrack. */
export const PROC_TABLE = '/proc/net/nf_conntrack';
export const PROC_TABLE_COMMAND = `cat ${PROC_TABLE}`;

/** Open vSwitch's list, with timeouts. Its datapath follows. */
export const OVS_TABLE_COMMAND = 'ovs-appctl dpctl/dump-conntrack -m -s';

export const listsTable = (command: string): boolean =>
  command === TABLE_COMMAND ||
  command === PROC_TABLE_COMMAND ||
  command.startsWith(OVS_TABLE_COMMAND);

/** A shell's status for a program that is not installed. */
export const NOT_INSTALLED = 127;

export interface CaptureHeader {
  format: number;
  time: string;
  host?: string;
  bootId?: string;
  /** The inode of the network namespace. */
  netns?: string;
  /** What `ip netns` calls it, if it has a name. */
  netnsName?: string;
}

export type CaptureMark =
  /** The output of this command follows. None at all means that there was nothing to list. */
  | { kind: 'run'; command: string }
  /** The output above is missing or cut short. */
  | { kind: 'failed'; command: string; status: number; said: string }
  | { kind: 'header'; format: number }
  | { kind: 'end' };

const MARKED = /# conntrack-lens (.*?)\s*$/;
const HEADER = /^capture format=(\d+)/;
const RUN = /^run: (.+)/;
const FAILED = /^failed: (.+?): status (\d+):? ?(.*)/;
/** Anything longer was not written by a capture. */
const LONGEST_MARK = 1000;

export function captureHeader({
  format,
  time,
  host,
  bootId,
  netns,
  netnsName,
}: CaptureHeader): string {
  const fields = Object.entries({
    format,
    time,
    host,
    'boot-id': bootId,
    netns,
    'netns-name': netnsName,
  })
    .filter(([, value]) => value)
    .map(([key, value]) => `${key}=${value}`);
  return `${MARK} capture ${fields.join(' ')}`;
}

/** A mark may follow a quote sign or the like, as in a paste. */
export function captureMarkOf(line: string): CaptureMark | undefined {
  const text = line.length > LONGEST_MARK ? undefined : MARKED.exec(line)?.[1];
  if (text === undefined) return undefined;
  if (text === 'end') return { kind: 'end' };
  const header = HEADER.exec(text);
  if (header) return { kind: 'header', format: Number(header[1]) };
  const run = RUN.exec(text);
  if (run) return { kind: 'run', command: run[1] };
  const failed = FAILED.exec(text);
  if (!failed) return undefined;
  return { kind: 'failed', command: failed[1], status: Number(failed[2]), said: failed[3] };
}
