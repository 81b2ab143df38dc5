// Kubernetes objects, as JSON and YAML both give them.
import * as v from 'valibot';
import type { Location } from '../../../base/problem';
import { PROTOCOLS, TCP } from '../../../table/protocols';
import { canonicalAddress } from '../../../table/values';
import type { Family } from '../../network/prefix';
import type { Backend, BackendList, BackendPort, Holder, NameList, Service } from '../model';
import {
  ENDPOINT_SLICE,
  ENDPOINTS,
  NODE,
  POD,
  PROXY_LABEL,
  SERVICE,
  SERVICE_LABEL,
  TOPOLOGY_HINTS,
  TOPOLOGY_MODE,
} from './schemas';

/** The line on which an object has this address; else the object's first line. */
export type Locate = (address?: string) => Location;

type Metadata = v.InferOutput<typeof POD>['metadata'];
type PrintedPort = v.InferOutput<typeof ENDPOINT_SLICE>['ports'][number];
type Target = v.InferOutput<typeof ENDPOINT_SLICE>['endpoints'][number]['targetRef'];

export const qualified = (namespace: string | undefined, name: string): string =>
  namespace ? `${namespace}/${name}` : name;

export const protocolOf = (name: string | undefined): number =>
  PROTOCOLS.get(name?.toLowerCase() ?? '') ?? TCP;

/** Drops what is no address: `None`, a host name, an empty string. */
export function addressesAmong(texts: readonly (string | undefined)[]): string[] {
  return [...new Set(texts.flatMap((text) => canonicalAddress(text ?? '') ?? []))];
}

/** A slice is named after its Service, with a dash and a few letters more. */
export const serviceOfSlice = (name: string): string => name.replace(/-[^-/]*$/, '');

const FAMILIES: Partial<Record<string, Family>> = { IPv4: 4, IPv6: 6 };

export const familyOfSlice = (addressType = ''): Family | undefined => FAMILIES[addressType];

/** `preferences`: the Service's traffic distribution and its topology annotations. */
export function routingOf(
  internalPolicy: string,
  preferences: readonly (string | undefined)[],
): Service['routing'] {
  if (internalPolicy === 'Local') return 'local';
  return preferences.some((each) => each && !/^disabled$/i.test(each)) ? 'near' : 'any';
}

const nameOf = ({ namespace, name }: Metadata): string => qualified(namespace, name);

function podOf(object: unknown, locate: Locate): Holder {
  const { metadata, spec, status } = v.parse(POD, object);
  const addresses = addressesAmong([status.podIP, ...status.podIPs.map(({ ip }) => ip)]);
  return {
    kind: 'pod',
    name: nameOf(metadata),
    addresses,
    node: spec.nodeName,
    hostNetwork: spec.hostNetwork,
    terminating: Boolean(metadata.deletionTimestamp),
    finished: status.phase === 'Succeeded' || status.phase === 'Failed',
    location: locate(addresses[0]),
  };
}

function nodeOf(object: unknown, locate: Locate): Holder {
  const { metadata, status } = v.parse(NODE, object);
  const addresses = addressesAmong(status.addresses.map(({ address }) => address));
  return {
    kind: 'node',
    name: metadata.name,
    addresses,
    location: locate(addresses[0]),
  };
}

function serviceOf(object: unknown, locate: Locate): Service {
  const { metadata, spec, status } = v.parse(SERVICE, object);
  const clusterAddresses = addressesAmong([spec.clusterIP, ...spec.clusterIPs]);
  // A balancer in Proxy mode sends to the nodes' ports, and no node has a rule for its address.
  const balancers = status.loadBalancer.ingress.filter(({ ipMode }) => ipMode !== 'Proxy');
  return {
    name: nameOf(metadata),
    clusterAddresses,
    externalAddresses: addressesAmong([...spec.externalIPs, ...balancers.map(({ ip }) => ip)]),
    ports: spec.ports.map(({ name, protocol, port, nodePort, targetPort = port }) => ({
      name: name ?? '',
      protocol: protocolOf(protocol),
      port,
      nodePort,
      targetPort: typeof targetPort === 'number' ? targetPort : undefined,
    })),
    routing: routingOf(spec.internalTrafficPolicy ?? 'Cluster', [
      spec.trafficDistribution,
      metadata.annotations[TOPOLOGY_MODE],
      metadata.annotations[TOPOLOGY_HINTS],
    ]),
    hasOwnProxy: metadata.labels[PROXY_LABEL] !== undefined,
    location: locate(clusterAddresses[0]),
  };
}

function backendPorts(ports: readonly PrintedPort[]): BackendPort[] {
  return ports.flatMap(({ name, protocol, port }) =>
    port ? { name: name ?? '', protocol: protocolOf(protocol), port } : [],
  );
}

function podNamedBy(target: Target, metadata: Metadata): string | undefined {
  if (target?.kind !== 'Pod' || !target.name) return undefined;
  return qualified(target.namespace ?? metadata.namespace, target.name);
}

function sliceOf(object: unknown, locate: Locate): BackendList {
  const { metadata, addressType, endpoints, ports } = v.parse(ENDPOINT_SLICE, object);
  const label = metadata.labels[SERVICE_LABEL];
  const service = qualified(metadata.namespace, label ?? serviceOfSlice(metadata.name));
  const backends = endpoints.flatMap(({ addresses, conditions, hints, nodeName, targetRef }) =>
    addressesAmong(addresses).map((address): Backend => ({
      service,
      address,
      ports: backendPorts(ports),
      // The API says to take a missing condition for "ready".
      ready: conditions.ready ?? true,
      terminating: conditions.terminating ?? false,
      hinted: hints !== undefined,
      pod: podNamedBy(targetRef, metadata),
      node: nodeName,
      location: locate(address),
    })),
  );
  const name = nameOf(metadata);
  const family = familyOfSlice(addressType);
  return {
    name,
    source: 'EndpointSlice',
    service,
    family,
    backends,
    abridged: false,
    location: locate(),
  };
}

/** The controller puts no more addresses than this into an Endpoints object. */
const ENDPOINTS_CAPACITY = 1000;

function endpointsOf(object: unknown, locate: Locate): BackendList {
  const { metadata, subsets } = v.parse(ENDPOINTS, object);
  const service = nameOf(metadata);
  const backends = subsets.flatMap(({ addresses, notReadyAddresses, ports }) =>
    [...addresses, ...notReadyAddresses].flatMap(({ ip, nodeName, targetRef }, index) =>
      addressesAmong([ip]).map((address): Backend => ({
        service,
        address,
        ports: backendPorts(ports),
        ready: index < addresses.length,
        pod: podNamedBy(targetRef, metadata),
        node: nodeName,
        location: locate(address),
      })),
    ),
  );
  const abridged = backends.length >= ENDPOINTS_CAPACITY;
  return { name: service, source: 'Endpoints', service, backends, abridged, location: locate() };
}

/** Objects of other kinds are passed over. Throws a `ValiError` at one that is malformed. */
export function addObject(list: NameList, kind: string, object: unknown, locate: Locate): void {
  if (kind === 'Pod') list.holders.push(podOf(object, locate));
  if (kind === 'Node') list.holders.push(nodeOf(object, locate));
  if (kind === 'Service') list.services.push(serviceOf(object, locate));
  if (kind === 'EndpointSlice') list.backendLists.push(sliceOf(object, locate));
  if (kind === 'Endpoints') list.backendLists.push(endpointsOf(object, locate));
}
