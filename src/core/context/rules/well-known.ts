// Names that mean the same on every node, so that anonymising keeps them.

/** How Docker, CNI plugins, libvirt and OpenWrt begin the names of interfaces that lead inwards. */
export const INNER_INTERFACE = /^(?:lo$|dock|br-|cni|cbr|veth|cali|lxc|virbr|podman|lan)/;

/** In its IPVS mode kube-proxy keeps the Services' addresses on this interface and in this ipset. */
export const IPVS_INTERFACE = 'kube-ipvs0';
export const IPVS_SET = /^KUBE-(?:6-)?CLUSTER-IP$/;
/** nft does not print the names of ipsets, but only that mode has this chain. */
export const IPVS_CHAIN = 'KUBE-NODE-PORT';

/** In each of its modes, kube-proxy has a chain or a table of one of these names. */
export const isOfKubeProxy = (name: string): boolean =>
  name === 'KUBE-SERVICES' || name === 'kube-proxy';
