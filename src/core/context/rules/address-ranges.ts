import ipaddr from 'ipaddr.js';
import { canonicalAddress } from '../../table/values';
import { ADDRESS_WIDTH, type Family } from '../network/prefix';

export function addressText(bits: bigint, family: Family): string {
  const size = ADDRESS_WIDTH[family] / 8;
  const byteAt = (index: number): number => Number((bits >> BigInt(8 * (size - 1 - index))) & 255n);
  const text = ipaddr.fromByteArray(Array.from({ length: size }, (_, at) => byteAt(at))).toString();
  return canonicalAddress(text) ?? text;
}

/** The fewest prefixes that cover the addresses from `first` to `last`, in order. */
export function prefixesBetween(
  first: bigint,
  last: bigint,
  family: Family,
): { bits: bigint; length: number }[] {
  const prefixes = [];
  let bits = first;
  while (bits <= last) {
    let length = ADDRESS_WIDTH[family];
    let size = 1n;
    while (length > 0 && bits % (2n * size) === 0n && bits + 2n * size - 1n <= last) {
      size *= 2n;
      length--;
    }
    prefixes.push({ bits, length });
    bits += size;
  }
  return prefixes;
}
