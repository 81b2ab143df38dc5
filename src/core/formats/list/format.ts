import type { DumpFormat } from '../format';
import { hasKey, type PrintedRow } from '../rows/printed-row';
import { lazyParser } from '../rows/row-parser';
import { spacedWords } from '../rows/spaced-words';
import { NETFILTER } from '../trackers';
import { ListParser } from './grammar';
import { RECOGNITION } from './head';
import { findReply } from './reply-line';
import { WORDS } from './tokens';
import { asTrimmedRow } from './trimmed';

/** Events and rows typed by hand may end in a port. A row of a dump never does. */
const isFromDump = (row: PrintedRow): boolean =>
  hasKey(row, 'number') && hasKey(row, 'timeout') && !hasKey(row, 'event');

function isRegular(row: PrintedRow): boolean {
  const isWhole =
    hasKey(row, 'name') && hasKey(row, 'number') && !row.oneTuple && !row.portlessReply;
  const endsInTuple = row.fields.at(-1)?.side !== undefined;
  return isWhole && (hasKey(row, 'event') || !endsInTuple);
}

const parseRow = lazyParser(() => new ListParser());
const spaced = spacedWords(WORDS);

/** `conntrack -L` and its kin: `-E`, `/proc`, conntrackd and Go's netlink library. */
export const LIST: DumpFormat = {
  name: 'list',
  tracker: NETFILTER,
  recognition: RECOGNITION,
  parse: (text) => asTrimmedRow(parseRow(text), text),
  ...spaced,
  wrapping: { ...spaced.wrapping, findReply },
  ending: {
    separator: ' ',
    groupKey: 'event',
    isClosingKey: (key) => key === 'use',
    printsMoreAfterPorts: isFromDump,
  },
  mayLackPorts: true,
  isRegular,
};
