import { namePart, say, type Part } from '../../base/sentence';
import type { NetworkNeed } from '../../context/network/model';
import type { Opaque } from '../../context/rules/model';
import type { Unknown } from '../rule-check';

export function unknownOf(what: string | Part[], needs?: string): Unknown {
  return { what: say('unknown')`${what}`, needs };
}

/** What a walk through the rules can lack, other than a match that is not evaluated. */
export const UNKNOWNS = {
  ownAddresses: unknownOf("which addresses are the node's own", 'ip addr'),
  interfaceAddress: unknownOf("the interface's address", 'ip addr'),
  port: unknownOf('a port that the entry does not show'),
  tuple: unknownOf('a part of the entry that is masked or missing'),
  mark: unknownOf("the packet's mark"),
  connectionMark: unknownOf("the connection's mark"),
  socketMark: unknownOf("the mark of the sender's socket"),
  unlistedMarks: unknownOf('marks from a table that is not listed', 'iptables-save'),
  foreignMark: unknownOf('a mark that no rule sets, as a socket or an eBPF program may'),
  policyRouting: unknownOf('whether marks choose the route', 'ip rule'),
  otherRoutes: unknownOf('whether policy routing chooses another interface', 'ip rule'),
  bridged: unknownOf('whether a bridge passed the packet on, with no route'),
  picked: unknownOf('what the kernel picks from a range'),
  queue: unknownOf('what the program behind a queue decides'),
  queueReader: unknownOf(
    'whether a program reads a queue',
    'cat /proc/net/netfilter/nfnetlink_queue',
  ),
  hash: unknownOf('the value of a hash'),
  contents: unknownOf("the packet's contents"),
  order: unknownOf('the order of chains that have the same priority'),
  loop: unknownOf('chains that jump in a loop'),
  tooManyWays: unknownOf('more ways through the rules than are followed'),
  helper: unknownOf('whether a helper, such as that of FTP or SIP, made this entry'),
};

const commandFor = (needs: NetworkNeed | undefined): string | undefined =>
  needs === 'packet' ? undefined : needs;

export const unknownArrival = (needs?: NetworkNeed): Unknown =>
  unknownOf('the interface on which the packet came in', commandFor(needs));

export const unknownExit = (needs?: NetworkNeed): Unknown =>
  unknownOf('the interface by which the packet leaves', commandFor(needs));

export const unlistedChain = (name: string): Unknown =>
  unknownOf(['the chain ', namePart(name), ', which is not listed']);

export function unknownFor({ reason, name = '' }: Opaque): Unknown {
  switch (reason) {
    case 'match':
      return unknownOf(name);
    case 'ipset':
      return unknownOf(['the contents of the ipset ', namePart(name)], 'ipset save');
    case 'cut-ipset':
      return unknownOf(
        ['the rest of the ipset ', namePart(name), ', whose listing seems cut short'],
        'ipset list',
      );
    case 'dynamic-set':
      return unknownOf([
        'the contents of the set ',
        namePart(name),
        ', which change by themselves',
      ]);
    case 'unlisted-set':
      return unknownOf(['the contents of the set ', namePart(name)], 'nft list ruleset');
    case 'compat':
      return unknownOf('a part of an iptables rule that nft does not print', 'iptables-save');
    case 'hidden-interfaces':
      return unknownOf('the interfaces that iptables -L leaves out', 'iptables-save');
    case 'syntax':
      return unknownOf('a rule that is not understood');
  }
}
