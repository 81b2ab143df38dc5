import { ADDRESS_WIDTH, familyOf, splitPrefix } from '../context/network/prefix';
import { spanOf } from '../explain/facts/address';
import { allTexts, findText, type TextList } from '../table/text-list';
import { EMPTY, ipv4Bits, isText } from '../table/values';
import { oneOf, type Range, type ValueTest } from './masks';

export interface Network {
  /** Canonical. */
  address: string;
  length: number;
}

/** `10.0.128.`, `10.0.128` and `10.0.128.*`. */
const FIRST_OCTETS = /^\d+\.(?:\d+(?:\.(?:\d+\.?)?)?)?\*?$/;

/** An address that is half typed stands for its network, so that it already narrows the list. */
function withLength(text: string): string {
  if (!FIRST_OCTETS.test(text)) return text;
  const octets = text.split(/[.*]/).filter(Boolean);
  return `${[...octets, 0, 0, 0].slice(0, 4).join('.')}/${octets.length * 8}`;
}

export function networkOf(text: string): Network | undefined {
  return splitPrefix(withLength(text).replace(/^\[(.*)\](?=\/|$)/, '$1'));
}

/** Passes the one text, if the table has it. */
export function textTest(text: string, texts: TextList): ValueTest {
  const index = findText(texts, text);
  return oneOf(index < 0 ? [] : [EMPTY - index]);
}

/** Codes are signed, so they run in two stretches. The addresses of 240.0.0.0/4 are texts. */
const CODED_ADDRESSES: readonly Range[] = [
  [0, 0x7fffffff],
  [0x80000000, 0xefffffff],
];

function ipv4Test({ address, length }: Network, texts: TextList): ValueTest {
  const span = spanOf(`${address}/${length}`);
  const [first, last] = [Number(span.least), Number(span.most)];
  const ranges = CODED_ADDRESSES.map(([least, most]) => [
    Math.max(least, first),
    Math.min(most, last),
  ])
    .filter(([least, most]) => least <= most)
    .map(([least, most]): Range => [least | 0, most | 0]);
  if (last <= CODED_ADDRESSES[1][1]) return { ranges };
  const isWithin = (own: number | undefined): boolean =>
    own !== undefined && own >>> 0 >= first && own >>> 0 <= last;
  return {
    ranges,
    texts: Uint8Array.from(allTexts(texts), (text) => Number(isWithin(ipv4Bits(text)))),
  };
}

const GROUPS = 8;
const GROUP_BITS = 16;

/** Of a canonical address. A full parse of a large table's would be felt at every keystroke. */
function groupsOf(address: string): number[] {
  const mapped = address.includes('.') ? ipv4Bits(address.slice('::ffff:'.length)) : undefined;
  if (mapped !== undefined) return [0, 0, 0, 0, 0, 0xffff, mapped >>> GROUP_BITS, mapped & 0xffff];
  const numbersIn = (half: string): number[] =>
    half ? half.split(':').map((group) => Number(`0x${group}`)) : [];
  const [head, tail = []] = address.split('::').map(numbersIn);
  // A placeholder may have a colon too. Its groups are no numbers.
  const missing = address.includes('::') ? 0 : NaN;
  while (head.length + tail.length < GROUPS) head.push(missing);
  return head.concat(tail);
}

function ipv6Test({ address, length }: Network, texts: TextList): ValueTest {
  const wanted = groupsOf(address);
  const agrees = (group: number, index: number): boolean => {
    const hostBits = Math.min(GROUP_BITS, Math.max(0, GROUP_BITS * (index + 1) - length));
    return group >= 0 && (group ^ wanted[index]) >> hostBits === 0;
  };
  const isWithin = (text: string): boolean => text.includes(':') && groupsOf(text).every(agrees);
  return { ranges: [], texts: Uint8Array.from(allTexts(texts), (text) => Number(isWithin(text))) };
}

export function networkTest(network: Network, texts: TextList): ValueTest {
  if (familyOf(network.address) === 4) return ipv4Test(network, texts);
  return network.length === ADDRESS_WIDTH[6]
    ? textTest(network.address, texts)
    : ipv6Test(network, texts);
}

/** For many addresses at once, with one pass over the texts. */
export function addressesTest(addresses: ReadonlySet<string>, texts: TextList): ValueTest {
  const codes = [...addresses].flatMap((address) => ipv4Bits(address) ?? []);
  return {
    ...oneOf(codes.filter((code) => !isText(code))),
    texts: Uint8Array.from(allTexts(texts), (text) => Number(addresses.has(text))),
  };
}
