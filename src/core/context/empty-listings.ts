// Some commands print nothing where there is nothing to list, and that is an answer too.
import type { ContextKind } from './kind';

const LISTINGS = [
  ['nft', /nft.*ruleset/],
  ['iptables', /iptables[-_]save/],
  ['ip6tables', /ip6tables[-_]save/],
  ['ipsec', /xfrm.policy/],
  ['queues', /nfnetlink_queue/],
] as const;

export type EmptyListing = (typeof LISTINGS)[number][0];

/** By its command in a capture, or by the name of an empty file. */
export const emptyListingOf = (name: string): EmptyListing | undefined =>
  LISTINGS.find(([, pattern]) => pattern.test(name))?.[0];

/** It has no line to be known by, so the splitter makes its pieces. */
export const emptyListings: ContextKind<EmptyListing> = {
  title: 'empty listings',
  recognize: () => false,
  read: () => ({ take: () => false, finish: () => undefined }),
  anonymize: (listing) => listing,
};
