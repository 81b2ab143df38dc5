// `kubectl get` of pods, services, endpoints, endpointslices and nodes, as tables.
import { grouped } from '../../../base/lists';
import { say } from '../../../base/sentence';
import { unreadLine, type ContextForm, type ContextLine } from '../../kind';
import type { SectionReader, SectionStart } from '../../kind';
import { isElision, wordsIn } from '../../text/lines';
import { isPiped } from '../../text/prompts';
import { asPart, extentOf } from './extent';
import { emptyList, isEmptyList, type BackendList, type Holder, type NameList } from '../model';
import { serviceOfSlice } from './objects';
import { addRow, kindOfRow, type KubectlTable, type TableKind } from './table-rows';

const HEADER = /^(?:NAMESPACE\s+)?NAME\s+(.*)/;
const COLUMNS: readonly (readonly [TableKind, RegExp])[] = [
  ['pods', /^READY\s+STATUS\s+RESTARTS\s+AGE/],
  ['services', /^TYPE\s+CLUSTER-IP\s+EXTERNAL-IP\s+PORT\(S\)/],
  ['slices', /^ADDRESSTYPE\s+PORTS\s+ENDPOINTS\b/],
  ['endpoints', /^ENDPOINTS\b/],
  ['nodes', /^STATUS\s+ROLES\s+AGE\s+VERSION/],
];
const NAMESPACE_OPTION = /^(?:kubectl|oc|k)\b.* (?:-n|--namespace)[ =]?([a-z\d-]+)/;
/** Columns are three spaces apart, as prose is not. `ip` and `ss` print a state in capitals next. */
const LOOKS_LIKE_ROW = /^[a-z][a-z\d./-]* {3,}(?! |[A-Z-]{2,}\b|\d+ )/;

const NO_ADDRESSES = say(
  'no-addresses',
)`This table has no addresses. Run kubectl get with -o wide.`;

function kindOfHeader(text: string): TableKind | undefined {
  const columns = HEADER.exec(text)?.[1];
  return columns ? COLUMNS.find(([, pattern]) => pattern.test(columns))?.[0] : undefined;
}

/** The table does not say which pods use their node's address, but no others can share one. */
function markHostNetwork(holders: readonly Holder[]): void {
  const pods = holders.filter(({ kind }) => kind === 'pod');
  for (const sharing of grouped(pods, ({ node, addresses }) => `${node} ${addresses[0]}`)) {
    const running = sharing.filter(({ finished, terminating }) => !finished && !terminating);
    if (new Set(running.map(({ name }) => name)).size < 2) continue;
    for (const pod of sharing) pod.hostNetwork = true;
  }
}

const lastPart = (name: string): string => name.slice(name.lastIndexOf('/') + 1);

class TableReader implements SectionReader<NameList> {
  private readonly list = emptyList();
  private table: KubectlTable | undefined;
  private lacksRows: boolean;
  private hasNamespaces = false;
  /** The Services, without their namespaces, of which an unread row may be a slice. */
  private readonly damaged = new Set<string>();

  constructor(private readonly start: SectionStart) {
    this.lacksRows = isPiped(start.command);
  }

  take({ text, number }: ContextLine): boolean {
    const { file, problems } = this.start;
    if (!this.table && this.open(text, number)) return true;
    if (!this.table) return false;
    if (text === '' || addRow(this.list, this.table, text, { file, line: number })) return true;
    const isDamaged =
      LOOKS_LIKE_ROW.test(text) && (kindOfRow(text) ?? this.table.kind) === this.table.kind;
    if (isDamaged) {
      problems.add(number, unreadLine(`a row of ${this.table.kind}`, text));
      this.noteDamage(text);
    }
    this.lacksRows ||= isElision(text);
    return isDamaged || isElision(text);
  }

  finish(): NameList | undefined {
    const { list, damaged } = this;
    if (isEmptyList(list)) return undefined;
    markHostNetwork(list.holders);
    if (this.lacksRows) return asPart(list);
    const isDamaged = ({ service }: BackendList): boolean => damaged.has(lastPart(service));
    if (damaged.size > 0) return asPart(list, isDamaged);
    return { ...list, extent: extentOf(list, this.start.command, this.hasNamespaces) };
  }

  private noteDamage(row: string): void {
    const words = wordsIn(row);
    for (const word of words.slice(0, 2)) this.damaged.add(serviceOfSlice(lastPart(word)));
    // Rows are sorted, so one that ends within its name may be of the Service above it.
    const above = this.list.backendLists.at(-1);
    if (above && words.length <= 2) this.damaged.add(lastPart(above.service));
  }

  /** Returns whether the first line is a header. */
  private open(text: string, number: number): boolean {
    const { command = '', problems } = this.start;
    const headed = kindOfHeader(text);
    const kind = headed ?? kindOfRow(text);
    const namespace = NAMESPACE_OPTION.exec(command)?.[1];
    this.table = kind && { kind, namespace, endsInAge: text.endsWith(' AGE') };
    this.hasNamespaces = text.startsWith('NAMESPACE');
    this.lacksRows ||= !headed && !command.includes('--no-headers');
    const needsWide = headed === 'pods' || headed === 'nodes';
    if (needsWide && !/\bIP\b/.test(text)) problems.add(number, NO_ADDRESSES);
    return headed !== undefined;
  }
}

export const tables: ContextForm<NameList> = {
  recognize: (text) => (kindOfHeader(text) ?? kindOfRow(text)) !== undefined,
  read: (start) => new TableReader(start),
};
