// `ovn-nbctl show`, `lb-list` and `lr-nat-list`, and the forms that are only named.
import { addTo } from '../../base/lists';
import { say } from '../../base/sentence';
import { detached } from '../../base/words';
import { unreadLine, type ContextForm, type ContextLine } from '../kind';
import { LineWidths } from '../text/wrapping';
import { backendsIn, endpointIn, tablesOf, type Cell, type RawRow } from './columns';
import type { OvnListing, TableName } from './model';
import { endsCommand, printedCell, UUID } from './printed-tables';

const cell = (text = ''): Cell => detached(text);

const DATAPATH_LINE = new RegExp(`^(switch|router) (${UUID}) \\((.*?)\\)(?: \\(aka .*\\))?$`);
const MEMBER_LINE = /^(port|nat) (\S+)(?: \(aka .*\))?$/;
const PROPERTY_LINE = /^([a-z][a-z\d -]*): (.*)$/;
/** The other properties that `show` prints. Any other line ends it. */
const PROPERTIES =
  /^(?:type|mac|networks|addresses|router-port|(?:external|logical) ip|external port.*|ipv6-lla|parent|tag|gateway chassis|peer)$/;

export const shown: ContextForm<OvnListing> = {
  recognize: (text) => DATAPATH_LINE.test(text),
  read(start) {
    const tables = new Map<TableName, RawRow[]>([['NAT', []]]);
    let datapath = { isRouter: false, ports: new Set<string>(), nat: new Set<string>() };
    let member: RawRow['cells'] = {};
    return {
      take({ text: indented, number }) {
        const text = indented.trim();
        const location = { file: start.file, line: number };
        const [, kind, uuid, name] = DATAPATH_LINE.exec(text) ?? [];
        if (kind) {
          datapath = { isRouter: kind === 'router', ports: new Set(), nat: new Set() };
          const cells = { name: cell(name), ports: datapath.ports, nat: datapath.nat };
          const table = datapath.isRouter ? 'Logical_Router' : 'Logical_Switch';
          addTo(tables, table, { uuid, location, cells });
          return true;
        }
        const [, what, id] = MEMBER_LINE.exec(text) ?? [];
        if (what) {
          const portTable = datapath.isRouter ? 'Logical_Router_Port' : 'Logical_Switch_Port';
          member = { name: cell(id) };
          datapath[what === 'nat' ? 'nat' : 'ports'].add(detached(id));
          addTo(tables, what === 'nat' ? 'NAT' : portTable, { uuid: id, location, cells: member });
          return true;
        }
        const [, property = '', value] = PROPERTY_LINE.exec(text) ?? [];
        if (!PROPERTIES.test(property)) return text === '';
        if (property === 'router-port') member.options = new Map([[property, detached(value)]]);
        else member[property.replace(' ', '_')] = printedCell(value);
        return true;
      },
      finish: () => ({
        form: 'summary',
        tables: tablesOf(tables),
        isWhole: endsCommand(start, /show$/),
      }),
    };
  },
};

/** The rows of a table in columns, each joined again where it was wrapped. */
class WrappedRows {
  readonly rows: ContextLine[] = [];
  private readonly widths = new LineWidths();

  constructor(
    private readonly heading: RegExp,
    private readonly rowStart: RegExp,
  ) {}

  take({ text, number }: ContextLine): boolean {
    if (text === '') return true;
    const last = this.rows.at(-1);
    if (this.rowStart.test(text)) this.rows.push({ text, number });
    else if (last && REST_OF_ROW.test(text))
      last.text += (this.widths.mayBeMidWord ? '' : ' ') + text;
    else if (!this.heading.test(text) && (last ?? !REST_OF_HEADING.test(text))) return false;
    this.widths.note(text);
    return true;
  }
}

/** Addresses, ports and variables. */
const REST_OF_ROW = /^[\s\d.:,/[\]a-f-]+$|^(?=.*[_^]) *[\w.:,^]+(?: +[\d^[][\w.:,^[\]]*)?$/;
const REST_OF_HEADING = /^[\sA-Z_]*s?$/;

const BALANCER_HEADING = /^UUID +LB +PROTO\b/;
const BALANCER_START = new RegExp(`^ *(?:${UUID}|tcp|udp|sctp|tcp/udp|\\(null\\))(?: |$)`);
/** A name is cut to 16 characters, and may hold a space. A VIP with no port may have no protocol. */
const BALANCER_LINE = new RegExp(
  `^(?:(${UUID}) +(.{0,16}?) +)??(?:(tcp|udp|sctp|tcp/udp|\\(null\\)) +)?([\\d[^][^ ]*|[\\da-f]*:[\\da-f:]+)(?: +([\\da-f:[^][^ ]*))?$`,
);

const isEndpoint = (text: string): boolean => text.includes('^') || endpointIn(text) !== undefined;

/** Each VIP has a line of its own, and so becomes a row. */
function balancerIn(text: string, above: RawRow | undefined): Omit<RawRow, 'location'> | undefined {
  const [, uuid, name, protocol, vip = '', backends = ''] =
    BALANCER_LINE.exec(text.trim().replace(/ +/g, ' ')) ?? [];
  const own = uuid || above?.uuid.split(' ')[0];
  if (!own || ![vip, ...backendsIn(backends)].every(isEndpoint) || backends.endsWith(','))
    return undefined;
  return {
    uuid: `${own} ${vip}`,
    cells: {
      name: uuid ? cell(name) : above?.cells.name,
      protocol: cell(protocol),
      vips: new Map([[detached(vip), detached(backends)]]),
    },
  };
}

export const listedBalancers: ContextForm<OvnListing> = {
  recognize: (text) => BALANCER_HEADING.test(text),
  read(start) {
    const lines = new WrappedRows(BALANCER_HEADING, BALANCER_START);
    return {
      take: (line) => lines.take(line),
      finish() {
        const rows: RawRow[] = [];
        for (const { text, number } of lines.rows) {
          const row = balancerIn(text, rows.at(-1));
          if (row) rows.push({ ...row, location: { file: start.file, line: number } });
          else start.problems.add(number, unreadLine('a load balancer', text));
        }
        const isWhole =
          rows.length === lines.rows.length && endsCommand(start, /(?<!l[rs]-)lb-list$/);
        return { form: 'summary', tables: tablesOf([['Load_Balancer', rows]]), isWhole };
      },
    };
  },
};

const NAT_HEADING = /^TYPE +(?:GATEWAY_PORT|MATCH|EXTERNAL_IP)\b/;
const NAT_START = /^ *(?:snat|dnat|dnat_and_snat)(?: |$)/;

function natIn(text: string): Omit<RawRow, 'location'> | undefined {
  const [type, ...words] = text.trim().split(/\s+/);
  // Most columns are blank, and a paste may have lost the padding. These two are the last addresses.
  const isAddress = (word: string): boolean => !!endpointIn(word.replace(/\/\d+$/, ''));
  const [external, logical] = words.filter(isAddress).slice(-2);
  if (!logical) return undefined;
  const match = words.slice(0, words.lastIndexOf(external)).join(' ');
  return {
    uuid: `${type} ${external} ${logical}`,
    cells: {
      type: cell(type),
      external_ip: cell(external),
      logical_ip: cell(logical),
      match: cell(/[=&|.]/.test(match) ? match : ''),
    },
  };
}

export const listedNat: ContextForm<OvnListing> = {
  recognize: (text) => NAT_HEADING.test(text),
  read({ file, problems }) {
    const lines = new WrappedRows(NAT_HEADING, NAT_START);
    return {
      take: (line) => lines.take(line),
      finish() {
        const rows = lines.rows.flatMap(({ text, number }) => {
          const row = natIn(text);
          if (!row) problems.add(number, unreadLine('a NAT row', text));
          return row ? { ...row, location: { file, line: number } } : [];
        });
        return { form: 'summary', tables: tablesOf([['NAT', rows]]), isWhole: false };
      },
    };
  },
};

const OTHER_FORMS: readonly [RegExp, string][] = [
  [/^(?:from|to)-lport +\d+ \(/, 'ovn-nbctl acl-list'],
  [/^record 0: "OVN_\w+" schema/, 'ovsdb-tool show-log'],
  [/^\{"data":\[\[\["uuid",.*"(?:vips|logical_ip|port_security)"/, 'ovn-nbctl --format=json'],
  [/^_uuid,.*\b(?:vips|logical_ip|port_security)\b/, 'ovn-nbctl --format=csv'],
  [/^vips +: \{/, 'ovn-nbctl --columns'],
];

export const otherForms: ContextForm<OvnListing> = {
  recognize: (text) => OTHER_FORMS.some(([start]) => start.test(text)),
  read({ problems }) {
    let isNamed = false;
    return {
      take({ text, number }) {
        const form = OTHER_FORMS.find(([start]) => start.test(text.trimStart()))?.[1];
        if (!form) return isNamed && (text === '' || text.startsWith('#'));
        const why = say(
          'other-table',
        )`Not read: the output of ${form}. OVN's database is read from its file, or from ovn-nbctl list TABLE.`;
        if (!isNamed) problems.add(number, why);
        return (isNamed = true);
      },
      finish: () => undefined,
    };
  },
};
