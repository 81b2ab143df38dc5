import type { Location } from '../base/problem';
import type { Namespace } from '../base/source';

export type NameKind =
  | 'namespace'
  | 'pod'
  | 'service'
  | 'port'
  | 'container'
  | 'interface'
  | 'hardware'
  | 'process'
  | 'table'
  | 'chain'
  | 'set'
  | 'balancer'
  | 'acl';

/** Replaces what identifies a network. The same input always gets the same replacement. */
export interface Masks {
  /** Takes a canonical address. Two addresses share exactly as long a prefix as they did. */
  address(address: string): string;
  /** Takes `10.0.0.0/8`, and gives the network that the replaced addresses lie in. */
  prefix(prefix: string): string;
  name(kind: NameKind, name: string): string;
  /** A node's or a host's name, replaced as in captures and logs. */
  host(name: string): string;
  file(name: string): string;
  /** A port of OVN's, or a datapath with `_dnat` or `_snat`. */
  zoneOwner(owner: string): string;
}

export function maskNamespace(namespace: Namespace, masks: Masks): Namespace {
  if (namespace.by === 'process') return namespace;
  return { ...namespace, name: masks.name('namespace', namespace.name) };
}

export function maskLocation({ file, line }: Location, masks: Masks): Location {
  return { file: masks.file(file), line };
}
