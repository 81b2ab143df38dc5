import { joined, say, type Sentence } from '../base/sentence';
import type { DumpFormat } from '../formats/format';
import { fieldOf, type Fault, type PrintedRow } from '../formats/rows/printed-row';
import type { FoundRow } from '../paste/open-row';

/** The text lost its end. */
export interface Cut {
  line: number;
  /** Left out when the line has a problem already. */
  problem?: Sentence;
  /** The row's last port may have lost digits, which would pass for NAT. It is left unknown. */
  port?: string;
}

interface LastPorts {
  /** The reply's destination port, and the original source port that it mirrors. */
  reply: string;
  original: string;
}

interface LatestRow {
  line: number;
  endsEarly: boolean;
  isReported: boolean;
  /** It stops right after a port that NAT has changed, and that could have had another digit. */
  port?: string;
}

/** Fewer rows may break off at one column by chance. */
const FEWEST_CLIPPED_ROWS = 3;
const FIRST_UNPRIVILEGED_PORT = 1024;

const HIGHEST_PORT = 65_535;

const mayBeCutPort = (port: string): Sentence =>
  say(
    'cut-port',
  )`The text stops right after port ${port}, which may have lost digits. It is left unknown.`;
const ENDS_EARLY = joined('ends-early', [
  'The last entry ends earlier than the one before it. ',
  'It was kept, but it may have lost its zone, and the dump its end.',
]);

/** The ports of a row that stops right after its last one, if they differ and that has room for a digit. */
function portsAtEnd(printed: PrintedRow): LastPorts | undefined {
  const last = printed.fields.at(-1);
  if (last?.side !== 'reply' || last.key !== 'dport') return undefined;
  if (!(Number(last.value) * 10 <= HIGHEST_PORT)) return undefined;
  const original = fieldOf(printed, 'sport', 'original')?.value ?? '';
  return last.value === original ? undefined : { reply: last.value, original };
}

const groupOf = (printed: PrintedRow, { name, ending }: DumpFormat): string =>
  `${name} ${ending && fieldOf(printed, ending.groupKey)?.value}`;

/**
 * Finds rows that the grammar accepts although their end is missing. Such a row would silently
 * lose its zone, or the digits of a port.
 */
export class CutRows {
  /** For each group of rows that end alike, whether the latest had its closing field. */
  private readonly wasClosed = new Map<string, boolean>();
  private latest: LatestRow | undefined;
  /** Rows that break off at the end of the longest line, as a pager or `cut` leaves them. */
  private clipped = { edge: 0, count: 0 };

  get clippedAt(): number | undefined {
    return this.clipped.count >= FEWEST_CLIPPED_ROWS ? this.clipped.edge : undefined;
  }

  /** A row is damaged in its last field. `edge` is its line's length, if none was longer. */
  endsBadly(edge: number | undefined): void {
    if (edge === undefined) return;
    this.clipped = { edge, count: edge === this.clipped.edge ? this.clipped.count + 1 : 1 };
  }

  faultOf(printed: PrintedRow, format: DumpFormat, edge: number | undefined): Fault | undefined {
    const ports = portsAtEnd(printed);
    if (!ports || !format.ending?.printsMoreAfterPorts?.(printed)) return undefined;
    const { reply, original } = ports;
    // NAT never moves a client's port down among the privileged ones.
    const becamePrivileged =
      Number(reply) < FIRST_UNPRIVILEGED_PORT && Number(original) >= FIRST_UNPRIVILEGED_PORT;
    const isClipped = edge !== undefined && edge === this.clippedAt;
    const isCut = isClipped || this.wasClosed.get(groupOf(printed, format)) === true;
    if (!original.startsWith(reply) && !becamePrivileged && !isCut) return undefined;
    return { offset: 0, reason: say('cut-port')`dport=${reply} may have lost digits`, atEnd: true };
  }

  kept(printed: PrintedRow, { format, text }: FoundRow<DumpFormat>, isReported: boolean): void {
    const endsEarly = this.endsEarly(printed, format);
    const port = portsAtEnd(printed)?.reply;
    // Events and rows typed by hand are pasted with no line break after their last port.
    const isOfDump = format.ending?.printsMoreAfterPorts?.(printed) ?? true;
    const isOpen = port !== undefined && isOfDump && text.text.endsWith(port);
    this.latest = { line: text.line, endsEarly, isReported, port: isOpen ? port : undefined };
  }

  rejected(line: number, endsEarly: boolean): void {
    this.latest = { line, endsEarly, isReported: true };
  }

  /** `unterminatedLine`: the text's last line, if it lacks its line break. */
  atEnd(unterminatedLine: number | undefined): Cut | undefined {
    if (!this.latest) return undefined;
    const { line, endsEarly, isReported, port } = this.latest;
    if (port && line === unterminatedLine) return { line, port, problem: mayBeCutPort(port) };
    if (!endsEarly) return undefined;
    return isReported ? { line } : { line, problem: ENDS_EARLY };
  }

  private endsEarly(printed: PrintedRow, format: DumpFormat): boolean {
    const { ending } = format;
    if (!ending) return false;
    const group = groupOf(printed, format);
    const isClosed = printed.fields.some(({ key }) => ending.isClosingKey(key));
    const wasClosed = this.wasClosed.get(group) ?? false;
    this.wasClosed.set(group, isClosed);
    return wasClosed && !isClosed;
  }
}
