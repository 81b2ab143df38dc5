// `ovn-nbctl list TABLE`, `ovn-sbctl list Datapath_Binding` and `ovsdb-client dump`.
import { addTo } from '../../base/lists';
import { say } from '../../base/sentence';
import { detached } from '../../base/words';
import { unreadLine, type ContextForm, type SectionStart } from '../kind';
import { baseName } from '../text/lines';
import { isPiped } from '../text/prompts';
import { LineWidths } from '../text/wrapping';
import { COLUMNS, isTableName, tablesOf, type Cell, type Cells, type RawRow } from './columns';
import type { OvnListing, TableName } from './model';

export const UUID = '[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}';
const ROW_START = new RegExp(`^_uuid +: (${UUID})$`);
const COLUMN_LINE = /^([a-z_\d]+) *:(?: (.*))?$/;
const ATOM = /"[^"\\]*(?:\\.[^"\\]*)*"|[^\s,=[\]{}"]+/g;
const CLOSING: Partial<Record<string, string>> = { '[': ']', '{': '}', '"': '"' };

/** Columns come in alphabetical order. `ovs-vsctl list` prints the same form, and starts with others. */
const FIRST_COLUMNS = new Set([
  ...'acls action addresses allowed_ext_ips chassis copp dhcp_relay enabled'.split(' '),
  ...'external_ids load_balancer'.split(' '),
]);

function unquoted(atom: string): string {
  if (!atom.startsWith('"')) return detached(atom);
  try {
    return JSON.parse(atom) as string;
  } catch {
    return detached(atom.slice(1, -1));
  }
}

/** Undefined for a value that lacks its end. */
export function printedCell(text: string): Cell | undefined {
  if (!text.endsWith(CLOSING[text.charAt(0)] ?? '')) return undefined;
  const atoms = (text.match(ATOM) ?? []).map(unquoted);
  if (!text.startsWith('{')) return new Set(atoms);
  return new Map(atoms.flatMap((key, at) => (at % 2 === 0 ? [[key, atoms[at + 1] ?? '']] : [])));
}

/** Whether the command or, as sos names it, the file ends in these words: nothing narrows the output. */
export function endsCommand({ command, file }: SectionStart, words: RegExp): boolean {
  if (command === undefined)
    return words.test(baseName(file).replace(/(?:\.txt|\.gz|\.out)+$/, ''));
  return !isPiped(command) && words.test(command.replace(/ *[|>].*/, ''));
}

const LISTS_ALL = new RegExp(
  `(?:list|bound)[ _](?:${Object.keys(COLUMNS).join('|')})$|OVN_Northbound$`,
  'i',
);

/** The southbound database has tables of the same names, and others that look alike. */
function tableOf(columns: ReadonlySet<string>): TableName | undefined {
  if (['datapath', 'datapaths', 'logical_datapath'].some((name) => columns.has(name)))
    return undefined;
  const names = Object.keys(COLUMNS) as TableName[];
  const table = names.find((name) => COLUMNS[name].slice(0, 2).every((each) => columns.has(each)));
  return table === 'Datapath_Binding' && columns.has('name') ? undefined : table;
}

export const listedRows: ContextForm<OvnListing> = {
  recognize: (text) => ROW_START.test(text),
  read(start) {
    const tables = new Map<TableName, RawRow[]>();
    let open: { uuid: string; line: number; texts: Map<string, string> } | undefined;
    let isSound = true;
    const widths = new LineWidths();

    function closeRow(): void {
      if (!open) return;
      const { uuid, line, texts } = open;
      open = undefined;
      const table = tableOf(new Set(texts.keys()));
      const cells: Cells = {};
      for (const column of table ? COLUMNS[table] : []) {
        const text = texts.get(column);
        // Even an empty value is printed, as "" or [].
        cells[column] = text === '' ? undefined : printedCell(text ?? '');
        if (cells[column] !== undefined) continue;
        isSound = false;
        return start.problems.add(line, unreadLine("a row of OVN's", `${column}: ${text ?? ''}`));
      }
      if (table) addTo(tables, table, { uuid, location: { file: start.file, line }, cells });
      // Among the rows of a table, one that fits none was cut short.
      else if (tables.size > 0) isSound = false;
    }

    /** The last value was wrapped, if it lacks its start or its end. */
    function takeRest(text: string): boolean {
      const [column, value] = [...(open?.texts ?? [])].at(-1) ?? [];
      if (column === undefined || value === undefined) return false;
      if (value !== '' && printedCell(value)) return false;
      open?.texts.set(column, (value + (widths.mayBeMidWord ? '' : ' ') + text).trim());
      return true;
    }

    function takeLine(text: string, line: number): boolean {
      const uuid = ROW_START.exec(text)?.[1];
      if (uuid !== undefined) {
        closeRow();
        open = { uuid: detached(uuid), line, texts: new Map() };
        return true;
      }
      const [, column, value = ''] = COLUMN_LINE.exec(text) ?? [];
      if (!open || !column) return takeRest(text);
      if (open.texts.size === 0 && !FIRST_COLUMNS.has(column)) return false;
      open.texts.set(column, value);
      return true;
    }

    return {
      take({ text, number }) {
        if (text === '') return true;
        const isTaken = takeLine(text, number);
        widths.note(text);
        return isTaken;
      },
      finish() {
        closeRow();
        if (tables.size === 0) return undefined;
        const isWhole = isSound && endsCommand(start, LISTS_ALL);
        return { form: 'table', tables: tablesOf(tables), isWhole };
      },
    };
  },
};

const TITLE = /^(\w+) table$/;
const RULER = /^-+(?: -+)*$/;
const WRAPPED = say(
  'unread-context',
)`Not read from here: the lines of ovsdb-client dump were wrapped. Save its output to a file, or use ovn-nbctl list TABLE.`;
const DUMPED_ROW = new RegExp(`^${UUID} `);

export const dumpedTables: ContextForm<OvnListing> = {
  recognize: (text) => text.endsWith(' table') && isTableName(text.slice(0, -' table'.length)),
  read(start) {
    const tables = new Map<TableName, RawRow[]>();
    let table = '';
    let names: string[] = [];
    let starts: number[] = [];
    let above = '';
    let isSound = true;

    function takeRow(name: TableName, text: string, line: number): void {
      const cells: Cells = {};
      for (const column of COLUMNS[name]) {
        const at = names.indexOf(column);
        cells[column] = printedCell(at < 0 ? '' : text.slice(starts[at], starts[at + 1]).trim());
      }
      const location = { file: start.file, line };
      if (text.length > starts[starts.length - 1] && Object.values(cells).every(Boolean))
        return addTo(tables, name, { uuid: detached(text.split(' ', 1)[0]), location, cells });
      isSound = false;
      start.problems.add(line, unreadLine("a row of OVN's", text));
    }

    return {
      take({ text, number }) {
        const title = TITLE.exec(text)?.[1];
        const isUnderHeading = above.startsWith('_uuid') || RULER.test(above);
        above = text;
        // The ruler is as wide as any row, so it shows whether the lines were wrapped.
        if (
          isUnderHeading &&
          text !== '' &&
          !DUMPED_ROW.test(text) &&
          (starts.length > 0 || !RULER.test(text))
        ) {
          tables.delete(table as TableName);
          isSound = false;
          start.problems.add(number, WRAPPED);
          return false;
        }
        if (title) [table, names, starts] = [title, [], []];
        else if (/^_uuid +[a-z]/.test(text)) names = text.split(/ +/);
        else if (RULER.test(text)) starts = [...text.matchAll(/-+/g)].map(({ index }) => index);
        else if (!DUMPED_ROW.test(text)) return text === '';
        const name = tableOf(new Set(names));
        if (name !== table || starts.length === 0) return true;
        if (DUMPED_ROW.test(text)) takeRow(name, text, number);
        else if (!tables.has(name)) tables.set(name, []);
        return true;
      },
      finish() {
        // What the southbound database has of these tables are copies in another shape.
        const bindings = tables.get('Datapath_Binding');
        const own = bindings ? new Map([['Datapath_Binding' as const, bindings]]) : tables;
        const isWhole = isSound && !isPiped(start.command);
        return own.size > 0 ? { form: 'table', tables: tablesOf(own), isWhole } : undefined;
      },
    };
  },
};
