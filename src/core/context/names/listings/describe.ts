// `kubectl describe` of Services, Endpoints, EndpointSlices, pods and nodes.
import type { Location } from '../../../base/problem';
import type { ContextForm, ContextLine, SectionReader, SectionStart } from '../../kind';
import { isElision } from '../../text/lines';
import { isPiped } from '../../text/prompts';
import { emptyList, type Backend, type BackendList, type BackendPort } from '../model';
import type { Holder, NameList, Service, ServicePort } from '../model';
import { addressesAmong, familyOfSlice, protocolOf, qualified } from './objects';
import { routingOf, serviceOfSlice } from './objects';
import { PROXY_LABEL, SERVICE_LABEL, TOPOLOGY_HINTS, TOPOLOGY_MODE } from './schemas';
import { endpointsOfCell } from './table-rows';

const FIRST_LINE = /^Name: {2,}[a-z\d][a-z\d.-]*$/;
const FIELD = /^(?:\s*- |\s*)([A-Z][A-Za-z -]*):(?:\s+(.*))?$/;
/** `http  80/TCP`, or `<unset>  80/TCP`. */
const SERVICE_PORT = /^(\S+)\s+(\d+)\/(\w+)$/;
/** A row of the table under `Ports:`. */
const BACKEND_PORT = /^\s+(\S+)\s+(\d+)\s+(TCP|UDP|SCTP)$/;
/** A label or an annotation of Kubernetes's own. */
const TAG = /(?:^|\s)((?:service\.)?kubernetes\.io\/[\w-]+)(?:=|: )(\S*)$/;

interface Field {
  key: string;
  value: string;
  location: Location;
  /** The rows below it. */
  ports: BackendPort[];
}

const addressesIn = ({ value }: Field): string[] => addressesAmong(value.split(/[,\s]+/));

/** The fields of one object, at whatever depth. */
class Description {
  readonly fields: Field[] = [];
  readonly tags = new Map<string, string>();

  get name(): string {
    return qualified(this.value('Namespace'), this.fields[0].value);
  }

  get location(): Location {
    return this.fields[0].location;
  }

  all(...keys: string[]): Field[] {
    return this.fields.filter(({ key }) => keys.includes(key));
  }

  value(key: string): string | undefined {
    return this.all(key).at(0)?.value;
  }

  has(...keys: string[]): boolean {
    return keys.every((key) => this.value(key) !== undefined);
  }
}

function servicePortsOf(description: Description): ServicePort[] {
  const ports: ServicePort[] = [];
  for (const { key, value } of description.all('Port', 'NodePort')) {
    const [, , port, protocol] = SERVICE_PORT.exec(value) ?? [];
    const latest = ports.at(-1);
    if (port && key === 'Port') ports.push({ protocol: protocolOf(protocol), port: Number(port) });
    else if (port && latest) latest.nodePort = Number(port);
  }
  return ports;
}

function serviceOf(description: Description): Service {
  const { name, location, tags } = description;
  // Older versions print the address that a balancer was asked for as a second `IP`.
  const own = [...description.all('IP').slice(0, 1), ...description.all('IPs')];
  const external = description
    .all('External IPs', 'LoadBalancer Ingress')
    .flatMap(({ value }) => value.split(','))
    .filter((each) => !each.endsWith('(Proxy)'));
  const policy = description.value('Internal Traffic Policy');
  const preferences = [
    description.value('Traffic Distribution'),
    tags.get(TOPOLOGY_MODE),
    tags.get(TOPOLOGY_HINTS),
  ];
  return {
    name,
    clusterAddresses: [...new Set(own.flatMap(addressesIn))],
    externalAddresses: addressesAmong(external.flatMap((each) => each.split(' '))),
    ports: servicePortsOf(description),
    routing: policy === undefined ? undefined : routingOf(policy, preferences),
    hasOwnProxy: tags.has(PROXY_LABEL),
    location,
  };
}

/** A Service's description has a line of ready backends for each port. */
function readyBackendsOf(description: Description): BackendList[] {
  const { name, location } = description;
  const cells = description.all('Endpoints').map(({ value }) => value);
  return cells.length > 0 ? [endpointsOfCell(name, cells.join(','), location)] : [];
}

/** Each subset has its addresses, and then their ports. */
function endpointsOf(description: Description): BackendList {
  const { name, location } = description;
  const backends: Backend[] = [];
  let ports: BackendPort[] = [];
  for (const field of description.all('Addresses', 'NotReadyAddresses', 'Ports')) {
    if (field.key === 'Addresses') ports = [];
    ports.push(...field.ports);
    const ready = field.key === 'Addresses';
    for (const address of addressesIn(field))
      backends.push({ service: name, address, ports, ready, location: field.location });
  }
  return { name, source: 'Endpoints', service: name, backends, abridged: false, location };
}

function sliceOf(description: Description): BackendList {
  const { name, location, tags } = description;
  const namespace = description.value('Namespace');
  const label = tags.get(SERVICE_LABEL);
  const service = label ? qualified(namespace, label) : serviceOfSlice(name);
  const ports = description.all('Ports').flatMap((field) => field.ports);
  const backends: Backend[] = [];
  for (const field of description.all('Addresses', 'Ready', 'TargetRef')) {
    const { key, value } = field;
    const latest = backends.at(-1);
    if (latest && key === 'Ready') latest.ready = value !== 'false';
    if (latest && value.startsWith('Pod/')) latest.pod = qualified(namespace, value.slice(4));
    for (const address of addressesIn(field))
      backends.push({ service, address, ports, location: field.location });
  }
  const family = familyOfSlice(description.value('AddressType'));
  return { name, source: 'EndpointSlice', service, family, backends, abridged: false, location };
}

function podOf(description: Description): Holder {
  const [node, nodeAddress] = description.value('Node')?.split('/') ?? [];
  const status = description.value('Status') ?? '';
  const fields = description.all('IP');
  const addresses = [...new Set(fields.flatMap(addressesIn))];
  return {
    kind: 'pod',
    name: description.name,
    addresses,
    node: nodeAddress === undefined ? undefined : node,
    hostNetwork: addressesAmong([nodeAddress]).some((address) => addresses.includes(address)),
    terminating: status.startsWith('Terminating'),
    finished: status === 'Succeeded' || status === 'Failed',
    location: fields[0].location,
  };
}

function nodeOf(description: Description): Holder {
  const fields = description.all('InternalIP', 'ExternalIP');
  const addresses = fields.flatMap(addressesIn);
  return { kind: 'node', name: description.name, addresses, location: fields[0].location };
}

/** No field names the kind. A workload has a selector and ports as a Service does, but no address. */
function objectsIn(description: Description): Partial<NameList> | undefined {
  if (description.has('Selector', 'Type', 'IP'))
    return { services: [serviceOf(description)], backendLists: readyBackendsOf(description) };
  if (description.has('Subsets')) return { backendLists: [endpointsOf(description)] };
  if (description.has('AddressType')) return { backendLists: [sliceOf(description)] };
  if (description.has('Node', 'Status', 'IP')) return { holders: [podOf(description)] };
  if (description.has('Roles', 'InternalIP')) return { holders: [nodeOf(description)] };
  return undefined;
}

class DescriptionReader implements SectionReader<NameList> {
  private readonly description = new Description();
  private lacksLines: boolean;

  constructor(private readonly start: SectionStart) {
    this.lacksLines = isPiped(start.command);
  }

  take({ text, number }: ContextLine): boolean {
    const { fields, tags } = this.description;
    if (fields.length > 0 && FIRST_LINE.test(text)) return false;
    // The dots may be those of a long annotation, which holds nothing that is read.
    const isGap = isElision(text) && fields.at(-1)?.key !== 'Annotations';
    this.lacksLines ||= isGap;
    const [, tag, tagValue] = TAG.exec(text) ?? [];
    if (tag) tags.set(tag, tagValue);
    const [, , port, protocol] = BACKEND_PORT.exec(text) ?? [];
    if (port) fields.at(-1)?.ports.push({ protocol: protocolOf(protocol), port: Number(port) });
    const [, key, value = ''] = FIELD.exec(text) ?? [];
    const location = { file: this.start.file, line: number };
    if (key) fields.push({ key, value, location, ports: [] });
    return Boolean(key) || isGap || text === '' || text.startsWith(' ');
  }

  finish(): NameList | undefined {
    const objects = objectsIn(this.description);
    if (!objects) return undefined;
    const list = { ...emptyList('named'), ...objects };
    // A Service's description has all its backends on one line, which is there or not.
    if (!this.lacksLines || list.services.length > 0) return list;
    return {
      ...list,
      backendLists: list.backendLists.map((each) => ({ ...each, abridged: true })),
    };
  }
}

export const descriptions: ContextForm<NameList> = {
  recognize: (text) => FIRST_LINE.test(text),
  read: (start) => new DescriptionReader(start),
};
