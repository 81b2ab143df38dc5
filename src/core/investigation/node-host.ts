import { chooseHost, hostsOf, sameHost, type HostChoice } from '../logs/hosts';
import type { Materials } from './investigation';
import { compareNames } from './sorting/machine-names';

type PlainNode = Materials['nodes'][number];

/** A node may be named after a mere folder, such as `tmp`. That is no host, and rules no log out. */
function isNamedAsHost(node: PlainNode, nodes: readonly PlainNode[]): boolean {
  const others = nodes.filter((other) => other !== node);
  const ofHosts = node.logs.filter(({ hosts }) => hosts.length > 0);
  const sharesLog = others.some(({ logs }) => ofHosts.some((log) => logs.includes(log)));
  const hosts = hostsOf(ofHosts);
  const isSibling = hosts.some((host) => compareNames([host], [node.name]) === 'other');
  return (
    sharesLog || isSibling || nodes.some(({ name }) => hosts.some((host) => sameHost(host, name)))
  );
}

/** Which lines of its logs are a node's own. */
export function hostChoiceOf(node: PlainNode, { nodes, options }: Materials): HostChoice {
  const printed = node.snapshots.find(({ dump }) => dump?.host)?.dump?.host;
  const host = printed ?? (isNamedAsHost(node, nodes) ? node.name : undefined);
  // The one node that the user names cannot be each of several.
  return chooseHost(node.logs, nodes.length === 1 ? options.node : undefined, host);
}
