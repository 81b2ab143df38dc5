import type { Backend, Backends, Service, ServicePort } from '../../../context/names/model';
import { portsFor, type Names } from '../../../context/names/names';
import { familyOf } from '../../../context/network/prefix';
import { evaluatorOf } from '../../../explain/evaluator';
import type { Rewrite } from '../../../explain/rule-check';
import type { Snapshot } from '../../../investigation/investigation';

/** Any client gets the same backends. These addresses are reserved, so no rule names them. */
const SOME_CLIENT = { 4: '192.0.0.200', 6: '100::200' };

/** How a node's rules for one port of a Service differ from its endpoints. */
export interface Drift {
  service: Service;
  port: ServicePort;
  address: string;
  endpoints: Backends;
  /** The rules that send to an address that is no endpoint in any state. */
  extra: Rewrite[];
  /** Ready endpoints that no rule sends to. */
  absent: Backend[];
  /** The rules send it nowhere. */
  isUnserved: boolean;
  /** The extra backends may be terminating pods, which these endpoints would not show. */
  mayBeDraining: boolean;
}

export const driftKey = ({ address, port }: Pick<Drift, 'address' | 'port'>): string =>
  `${address} ${port.protocol} ${port.port}`;

export interface Drifts {
  drifts: Drift[];
  /** By `driftKey`, the ports whose rules are as the endpoints say. */
  inStep: Set<string>;
}

/** With no ready endpoint to choose, a proxy rightly sends to pods that are terminating. */
function mayUseTerminating({ routing }: Service, { list, showsTerminating }: Backends): boolean {
  return !showsTerminating && (routing === 'local' || !list.some(({ ready }) => ready));
}

function isKnownNotToTerminate(
  names: Names,
  { name }: Service,
  { address = '' }: Rewrite,
): boolean {
  return names.holderOf(address) !== undefined || names.coverage.hasAllBeside('pods', name);
}

/** Every node must send to it, whatever the node's zone. */
function isForEveryNode({ routing }: Service, { ready, hinted }: Backend): boolean {
  const followsTopology = hinted ?? routing === 'near';
  return ready === true && routing !== undefined && !followsTopology;
}

function driftOf(
  { context }: Snapshot,
  service: Service,
  port: ServicePort,
  address: string,
): Drift | undefined {
  const { names } = context;
  const family = familyOf(address);
  const endpoints = names.backendsOf(service.name, family);
  const evaluator = evaluatorOf(context);
  const packet = {
    protocol: port.protocol,
    source: { address: SOME_CLIENT[family] },
    destination: { address, port: port.port },
  };
  const fresh = endpoints && evaluator?.translationsOf(packet);
  if (!endpoints || !fresh?.certain) return undefined;
  const rewrites = fresh.likely.flatMap(({ dnat }) => dnat ?? []);
  // A sidecar's REDIRECT takes every Service.
  if (rewrites.some((rewrite) => rewrite.address === undefined || rewrite.redirected))
    return undefined;
  const given = new Set(rewrites.map((rewrite) => rewrite.address));
  const listed = new Set(endpoints.list.map((backend) => backend.address));
  // kubectl's table does not mark the endpoints that terminate, which a proxy rightly leaves out.
  const mayBeDue = (backend: Backend): boolean =>
    backend.ready !== false &&
    !backend.terminating &&
    familyOf(backend.address) === family &&
    portsFor(backend, port).length > 0;
  const isDue = (backend: Backend): boolean =>
    mayBeDue(backend) && (isForEveryNode(service, backend) || given.size === 0);
  // kube-proxy rejects for a Service with no endpoints, and drops for one with none on this node.
  const isDropped = (): boolean => {
    const drop = evaluator?.fateOf(packet).drop;
    return drop?.action === 'drop' && !drop.policy && !drop.unknown;
  };
  const isLocal = service.routing ? service.routing === 'local' : given.size === 0 && isDropped();
  const fallsBack = mayUseTerminating(service, endpoints);
  const isExtra = ({ address = '' }: Rewrite): boolean =>
    !listed.has(address) && !(fallsBack && names.holderOf(address)?.terminating);
  const extra = endpoints.abridged ? [] : rewrites.filter(isExtra);
  return {
    service,
    port,
    address,
    endpoints,
    extra,
    absent: isLocal
      ? []
      : endpoints.list.filter((backend) => isDue(backend) && !given.has(backend.address)),
    isUnserved: given.size === 0,
    mayBeDraining:
      fallsBack &&
      extra.length > 0 &&
      !extra.some((each) => isKnownNotToTerminate(names, service, each)),
  };
}

/** Holds a node's rules against every Service. Rules that serve none are not the proxy's. */
export function driftsOf(snapshot: Snapshot): Drifts {
  const found: Drifts = { drifts: [], inStep: new Set() };
  let isProxy = false;
  for (const service of snapshot.context.names.services) {
    if (service.hasOwnProxy) continue;
    for (const address of service.clusterAddresses) {
      for (const port of service.ports) {
        const drift = driftOf(snapshot, service, port, address);
        if (!drift) continue;
        isProxy ||= !drift.isUnserved;
        if (drift.extra.length + drift.absent.length > 0) found.drifts.push(drift);
        else found.inStep.add(driftKey(drift));
      }
    }
  }
  return isProxy ? found : { drifts: [], inStep: new Set() };
}
