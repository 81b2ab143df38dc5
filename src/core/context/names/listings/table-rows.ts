// One row of kubectl's tables. Rows are known by their shape, since `grep` takes the header away
// and a paste may lose the alignment.
import type { Location } from '../../../base/problem';
import { canonicalAddress } from '../../../table/values';
import type { Backend, BackendList, NameList, ServicePort } from '../model';
import { addressesAmong, familyOfSlice, protocolOf, qualified, serviceOfSlice } from './objects';

export type TableKind = 'pods' | 'services' | 'slices' | 'endpoints' | 'nodes';

type Cells = Partial<Record<string, string>>;

interface Row {
  name: string;
  cells: Cells;
  location: Location;
}

const LEAD = '^(?:(?<namespace>[a-z\\d-]+)\\s+)??(?:[a-z\\d.]+/)?(?<name>[a-z\\d][a-z\\d.-]*)\\s+';
const AGE = '(?:(?:\\d+[smhdy]){1,2}|<unknown>|<invalid>)';
const MORE = ' \\+ \\d+ more\\.\\.\\.';
const END = '(?:\\s.*)?$';
/** `10.0.0.5:53,[fd00::5]:53`. */
const SOCKETS = '(?=\\S*[.:])[\\da-f.:[\\],]+';

const SHAPES: Record<TableKind, string> = {
  pods: `(?<ready>\\d+)/\\d+\\s+(?<status>[A-Z]\\S+)\\s+\\d+(?: \\(\\S+ ago\\))?\\s+${AGE}(?:\\s+(?<address>\\S+)\\s+(?<node>\\S+))?`,
  services: `(?:ClusterIP|NodePort|LoadBalancer|ExternalName)\\s+(?<address>\\S+)\\s+(?<external>\\S+)\\s+(?<ports><none>|\\d[\\w:/,]+)`,
  slices: `(?<type>IPv4|IPv6|FQDN)\\s+(?<ports>[\\d,]+|<unset>)(?<morePorts>${MORE})?\\s+(?<backends>\\S+)(?<more>${MORE})?(?:\\s+${AGE})?$`,
  endpoints: `(?:(?<backends><none>|${SOCKETS}(?:${MORE})?)(?:\\s+${AGE})?|${AGE})$`,
  nodes: `(?:Ready|NotReady|Unknown)\\S*\\s+\\S+\\s+${AGE}(?<rest>\\s.*)?`,
};

const LAST_AGE = new RegExp(`\\s${AGE}$`);
const PORT_AND_AGE = new RegExp(`:\\d+(?:${MORE})?\\s+${AGE}$`);

/** What STATUS says of a pod whose containers have ended, or that its node has turned out. */
const ENDED =
  /^(?:Init:)?(?:Completed|Succeeded|Failed|Error|StartError|OOMKilled|ContainerCannotRun|ContainerStatusUnknown|ExitCode:\d+|Signal:\d+|Evicted|Preempting|DeadlineExceeded|Terminated|(?:Node)?Shutdown|NodeAffinity|OutOf\S+|UnexpectedAdmissionError)$/;

const ROWS = new Map(
  Object.entries(SHAPES).map(([kind, shape]) => [kind, new RegExp(LEAD + shape + END)]),
);

function cellsIn(kind: TableKind, text: string): Cells | undefined {
  return ROWS.get(kind)?.exec(text)?.groups;
}

/** For a row with no header. A row with no address in it could be anything. */
export function kindOfRow(text: string): TableKind | undefined {
  if (!/\d\.\d+\.\d|::/.test(text)) return undefined;
  const kind = (Object.keys(SHAPES) as TableKind[]).find((each) => cellsIn(each, text));
  // "server 10.0.0.5:443" is prose.
  return kind === 'endpoints' && !PORT_AND_AGE.test(text) ? undefined : kind;
}

/** `53/UDP`, or `80:30594/TCP` with a NodePort. */
function servicePorts(text = ''): ServicePort[] {
  return [...text.matchAll(/(\d+)(?::(\d+))?\/(\w+)/g)].map(([, port, nodePort, protocol]) => ({
    protocol: protocolOf(protocol),
    port: Number(port),
    nodePort: Number(nodePort) || undefined,
  }));
}

/** The sum of each "+ 3 more...", if there is one. */
function leftOutOf(cell = ''): number | undefined {
  const counts = [...cell.matchAll(/ \+ (\d+) more/g)].map(([, count]) => Number(count));
  return counts.length > 0 ? counts.reduce((sum, count) => sum + count) : undefined;
}

function sliceOf({ name, cells, location }: Row): BackendList {
  const service = serviceOfSlice(name);
  const numbers = cells.morePorts ? [] : (cells.ports?.match(/\d+/g) ?? []);
  const ports = numbers.map((port) => ({ port: Number(port) }));
  const addresses = addressesAmong(cells.backends?.split(',') ?? []);
  const backends = addresses.map((address) => ({ service, address, ports, location }));
  const leftOut = leftOutOf(cells.more);
  const abridged = leftOut !== undefined;
  const family = familyOfSlice(cells.type);
  return { name, source: 'EndpointSlice', service, family, backends, abridged, leftOut, location };
}

/** Each backend is printed once for each port: `10.0.0.5:53,[fd00::5]:53 + 3 more...`. */
export function endpointsOfCell(name: string, cell: string, location: Location): BackendList {
  const backends = new Map<string, Backend>();
  for (const printed of cell.split(/[, ]/)) {
    const [, host = printed, port] = /^\[?([\d.]+|[^\]]+(?=\]))\]?:(\d+)$/.exec(printed) ?? [];
    const address = canonicalAddress(host);
    if (!address) continue;
    const backend = backends.get(address) ?? {
      service: name,
      address,
      ports: [],
      ready: true,
      location,
    };
    if (port) backend.ports.push({ port: Number(port) });
    backends.set(address, backend);
  }
  const leftOut = leftOutOf(cell);
  // The cell is empty, and not <none>, when there are backends and none of them is ready.
  const abridged = leftOut !== undefined || /^,*$/.test(cell);
  const list = [...backends.values()];
  return { name, source: 'Endpoints', service: name, backends: list, abridged, leftOut, location };
}

const ADDERS: Record<TableKind, (list: NameList, row: Row) => void> = {
  pods(list, { name, cells, location }) {
    const addresses = addressesAmong([cells.address]);
    if (addresses.length === 0) return;
    const terminating = cells.status === 'Terminating';
    const finished = cells.ready === '0' && ENDED.test(cells.status ?? '');
    const { node } = cells;
    list.holders.push({ kind: 'pod', name, addresses, node, terminating, finished, location });
  },
  services(list, { name, cells, location }) {
    list.services.push({
      name,
      clusterAddresses: addressesAmong([cells.address]),
      externalAddresses: addressesAmong(cells.external?.split(',') ?? []),
      ports: servicePorts(cells.ports),
      location,
    });
  },
  slices: (list, row) => list.backendLists.push(sliceOf(row)),
  endpoints(list, { name, cells, location }) {
    list.backendLists.push(endpointsOfCell(name, cells.backends ?? '', location));
  },
  nodes(list, { name, cells, location }) {
    // After the version, which a node with no kubelet lacks, come its two addresses.
    const addresses = addressesAmong(cells.rest?.trim().split(/\s+/, 3) ?? []);
    if (addresses.length > 0) list.holders.push({ kind: 'node', name, addresses, location });
  },
};

export interface KubectlTable {
  kind: TableKind;
  /** From the command, for rows that do not name theirs. */
  namespace?: string;
  /** By its header. A row that does not was cut, perhaps in the middle of an address. */
  endsInAge: boolean;
}

/** Returns false if the line is no row of that table. */
export function addRow(
  list: NameList,
  table: KubectlTable,
  text: string,
  location: Location,
): boolean {
  const cells = cellsIn(table.kind, text);
  if (!cells?.name || (table.endsInAge && !LAST_AGE.test(text))) return false;
  const namespace = table.kind === 'nodes' ? undefined : (cells.namespace ?? table.namespace);
  ADDERS[table.kind](list, { name: qualified(namespace, cells.name), cells, location });
  return true;
}
