import { PROTOCOLS } from '../../table/protocols';
import type { Scope } from '../../table/scope';
import { canonicalAddress } from '../../table/values';
import type { Captures } from './log-format';

const ADDRESS_FIELDS = ['src', 'dst', 'replySrc', 'replyDst', 'address'] as const;
type AddressField = (typeof ADDRESS_FIELDS)[number];
type NumberField = 'sport' | 'dport' | 'replySport' | 'replyDport' | 'zone';
export type ScopeField = AddressField | NumberField | 'protocol';

const ZONES = 2 ** 16;

/** OVS wraps a zone number that is wider than 16 bits. */
export const zoneScope = ({ zone }: Captures): Scope[] => [{ zone: Number(zone) % ZONES }];

const isAddressField = (field: ScopeField): field is AddressField =>
  ADDRESS_FIELDS.some((each) => each === field);

function valueOf(field: ScopeField, text: string): string | number | undefined {
  if (isAddressField(field)) return canonicalAddress(text.replace(/^\[|\]$|\/(?:32|128)$/g, ''));
  if (/^\d+$/.test(text)) return Number(text);
  return field === 'protocol' ? PROTOCOLS.get(text.toLowerCase()) : undefined;
}

/** A field or a value that is not known leaves the scope wider than the truth, and so partial. */
export function narrowed(scope: Scope, field: ScopeField | undefined, text: string): Scope {
  const value = field && valueOf(field, text);
  if (!field || value === undefined) return { ...scope, partial: true };
  return { ...scope, [field]: value };
}

const WILDCARDS = new Set(['', '0', '::', '0.0.0.0']);

/** The scope of a filter in which a zero or a blank stands for anything. */
export function filterScope(terms: Iterable<readonly [ScopeField | undefined, string?]>): Scope {
  let scope: Scope = {};
  for (const [field, text = ''] of terms) {
    if (!WILDCARDS.has(text)) scope = narrowed(scope, field, text);
  }
  return scope;
}

/** By OVS's key, the field in the original tuple and the one in the reply tuple. */
const OVS_FIELDS = new Map<string, readonly ScopeField[]>([
  ['nw_proto', ['protocol', 'protocol']],
  ['nw_src', ['src', 'replySrc']],
  ['ipv6_src', ['src', 'replySrc']],
  ['nw_dst', ['dst', 'replyDst']],
  ['ipv6_dst', ['dst', 'replyDst']],
  ['tp_src', ['sport', 'replySport']],
  ['tp_dst', ['dport', 'replyDport']],
]);
const OVS_TERM = /\b(?:ct_)?([a-z\d_]{1,12})=([^,\s]*)/g;

/** OVS's `ct_nw_src=…,ct_tp_dst=…` tuples, the original first. */
export function ovsTupleScope(tuples: readonly string[]): Scope {
  const terms = tuples.flatMap((tuple, side) =>
    [...tuple.matchAll(OVS_TERM)].map(
      ([, key, text]) => [OVS_FIELDS.get(key)?.[side], text] as const,
    ),
  );
  return filterScope(terms);
}

/** The arguments of `dpctl/flush-conntrack` and `ct-flush`: a zone, a mark, labels and tuples. */
export function ovsArgumentsScope(words: readonly string[]): Scope {
  const tuples = words.filter((word) => /^(?:ct|icmp)_|^\$/.test(word));
  const zone = words.find((word) => word.startsWith('zone='))?.slice('zone='.length);
  const scope = ovsTupleScope(tuples);
  // What a shell variable held is not known.
  if (words.some((word) => /^(?:mark|labels)=|\$/.test(word))) scope.partial = true;
  if (zone === undefined) return scope;
  return /^\d+$/.test(zone) ? { ...scope, ...zoneScope({ zone })[0] } : { ...scope, partial: true };
}
