import { anyForm, type ContextKind } from '../kind';
import { maskLocation, type Masks, type NameKind } from '../masks';
import { descriptions } from './listings/describe';
import { hosts } from './hosts';
import { json } from './listings/json';
import type { BackendList, Holder, NameList, Service } from './model';
import { tables } from './listings/tables';
import { yaml } from './listings/yaml';

/** `shop/db` is a namespace and a name. */
export function maskName(kind: NameKind, name: string, masks: Masks): string {
  const [own, namespace] = name.split('/').reverse();
  const masked = masks.name(kind, own);
  return namespace ? `${masks.name('namespace', namespace)}/${masked}` : masked;
}

function maskPort<Port extends { name?: string }>(port: Port, masks: Masks): Port {
  return port.name ? { ...port, name: masks.name('port', port.name) } : port;
}

function maskHolder(holder: Holder, masks: Masks): Holder {
  const { kind, name, node } = holder;
  return {
    ...holder,
    name: kind === 'node' || kind === 'host' ? masks.host(name) : maskName(kind, name, masks),
    addresses: holder.addresses.map((address) => masks.address(address)),
    node: node && masks.host(node),
    location: maskLocation(holder.location, masks),
  };
}

function maskService(service: Service, masks: Masks): Service {
  return {
    ...service,
    name: maskName('service', service.name, masks),
    clusterAddresses: service.clusterAddresses.map((address) => masks.address(address)),
    externalAddresses: service.externalAddresses.map((address) => masks.address(address)),
    ports: service.ports.map((port) => maskPort(port, masks)),
    location: maskLocation(service.location, masks),
  };
}

function maskBackends(list: BackendList, masks: Masks): BackendList {
  const service = maskName('service', list.service, masks);
  const backends = list.backends.map((backend) => ({
    ...backend,
    service,
    address: masks.address(backend.address),
    ports: backend.ports.map((port) => maskPort(port, masks)),
    pod: backend.pod && maskName('pod', backend.pod, masks),
    node: backend.node && masks.host(backend.node),
    location: maskLocation(backend.location, masks),
  }));
  const name = maskName('service', list.name, masks);
  return { ...list, name, service, backends, location: maskLocation(list.location, masks) };
}

export const names: ContextKind<NameList> = {
  title: 'names',
  ...anyForm([json, yaml, tables, descriptions, hosts]),
  anonymize: (list, masks) => ({
    extent: list.extent,
    holders: list.holders.map((holder) => maskHolder(holder, masks)),
    services: list.services.map((service) => maskService(service, masks)),
    backendLists: list.backendLists.map((each) => maskBackends(each, masks)),
    addressList: list.addressList && {
      addresses: list.addressList.addresses.map((address) => masks.address(address)),
      location: maskLocation(list.addressList.location, masks),
    },
  }),
};
