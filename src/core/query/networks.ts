import {
  ADDRESS_WIDTH,
  familyOf,
  prefixTest,
  spanOf,
  splitPrefix,
  type Span,
} from '../context/network/prefix';
import { allTexts, findText, type TextList } from '../table/text-list';
import { EMPTY, ipv4Bits, isText } from '../table/values';
import { oneOf, type Range, type ValueTest } from './masks';

export interface Prefix {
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

export function networkOf(text: string): Prefix | undefined {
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

function codesIn(span: Span): Range[] {
  return CODED_ADDRESSES.map(([least, most]) => [
    Math.max(least, Number(span.least)),
    Math.min(most, Number(span.most)),
  ])
    .filter(([least, most]) => least <= most)
    .map(([least, most]): Range => [least | 0, most | 0]);
}

export function networkTest({ address, length }: Prefix, texts: TextList): ValueTest {
  if (length === ADDRESS_WIDTH[6]) return textTest(address, texts);
  const prefix = `${address}/${length}`;
  const span = familyOf(address) === 4 ? spanOf(prefix) : undefined;
  const ranges = span ? codesIn(span) : [];
  if (span && span.most <= CODED_ADDRESSES[1][1]) return { ranges };
  const isWithin = prefixTest(prefix);
  return { ranges, texts: Uint8Array.from(allTexts(texts), (text) => Number(isWithin(text))) };
}

/** For many addresses at once, with one pass over the texts. */
export function addressesTest(addresses: ReadonlySet<string>, texts: TextList): ValueTest {
  const codes = [...addresses].flatMap((address) => ipv4Bits(address) ?? []);
  return {
    ...oneOf(codes.filter((code) => !isText(code))),
    texts: Uint8Array.from(allTexts(texts), (text) => Number(addresses.has(text))),
  };
}
