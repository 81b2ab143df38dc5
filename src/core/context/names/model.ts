import type { Location } from '../../base/problem';
import type { Family } from '../network/prefix';

/** Something that has addresses: a pod, a node, a container or a line of a hosts file. */
export interface Holder {
  kind: 'pod' | 'node' | 'container' | 'host';
  /** `shop/db-4pgsx`, `node-a`. */
  name: string;
  addresses: string[];
  /** The node that a pod runs on. */
  node?: string;
  /** A pod that uses its node's addresses. */
  hostNetwork?: boolean;
  terminating?: boolean;
  /** A pod that has finished. It still shows an address that another pod may have by now. */
  finished?: boolean;
  location: Location;
}

export interface ServicePort {
  /** Empty for a Service's only port; undefined in kubectl's table, which leaves names out. */
  name?: string;
  protocol: number;
  port: number;
  nodePort?: number;
  /** Undefined if it is a name, or is not shown. */
  targetPort?: number;
}

export interface Service {
  /** `shop/db`; or `db`, from a table with no NAMESPACE column. */
  name: string;
  /** None for a headless Service. */
  clusterAddresses: string[];
  /** External IPs and the addresses of its load balancer. */
  externalAddresses: string[];
  ports: ServicePort[];
  /**
   * Which endpoints a node sends its cluster addresses to: `local` ones by its traffic policy, `near`
   * ones by topology, or `any`. Undefined where the listing does not say.
   */
  routing?: 'any' | 'near' | 'local';
  /** A label gives it to another proxy, so kube-proxy writes no rule for it. */
  hasOwnProxy?: boolean;
  location: Location;
}

export interface BackendPort {
  name?: string;
  /** Undefined in kubectl's tables. */
  protocol?: number;
  port: number;
}

export interface Backend {
  /** The name of its Service. */
  service: string;
  address: string;
  /** Empty if they are not known. */
  ports: BackendPort[];
  /** Undefined in the table of EndpointSlices, which lists every endpoint alike. */
  ready?: boolean;
  terminating?: boolean;
  /** It has topology hints, so some nodes pass it over. Only slices in JSON or YAML say. */
  hinted?: boolean;
  pod?: string;
  node?: string;
  location: Location;
}

/** An EndpointSlice, or an Endpoints object. */
export interface BackendList {
  /** The object's own name. */
  name: string;
  source: 'EndpointSlice' | 'Endpoints';
  service: string;
  backends: Backend[];
  /** It lacks some, as when kubectl's table ends in "+ 3 more...". */
  abridged: boolean;
  /** At most so many, if kubectl counted them. */
  leftOut?: number;
  /** A slice holds the addresses of one family. */
  family?: Family;
  location: Location;
}

/** What a listing was asked for: objects by name, some others, or all in a namespace or the cluster. */
export type Extent = 'named' | 'some' | 'namespace' | 'cluster';

/** One listing of objects, or one hosts file. */
export interface NameList {
  extent: Extent;
  holders: Holder[];
  services: Service[];
  backendLists: BackendList[];
  /** Was given as all the live backends there are, with no word of their Services. */
  addressList?: { addresses: string[]; location: Location };
}

export interface Named {
  kind: Holder['kind'] | 'service';
  name: string;
  location: Location;
}

/** All that is known of one Service's backends. */
export interface Backends {
  list: Backend[];
  /** An address that is not in the list may be a backend all the same. */
  abridged: boolean;
  /** At most so many, if that is known. */
  leftOut?: number;
  /** Only slices list the pods that are terminating. */
  showsTerminating: boolean;
  /** The lines of the objects that list them. */
  locations: Location[];
}

export interface ServiceMatch {
  service: Service;
  port: ServicePort;
  via: 'cluster' | 'external' | 'node-port';
}

export const emptyList = (extent: Extent = 'some'): NameList => ({
  extent,
  holders: [],
  services: [],
  backendLists: [],
});

export function isEmptyList({ holders, services, backendLists }: NameList): boolean {
  return holders.length + services.length + backendLists.length === 0;
}
