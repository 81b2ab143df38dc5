import { say } from '../../base/sentence';
import type { DumpFormat } from '../format';
import { fieldOf, hasKey, type PrintedRow } from '../rows/printed-row';
import { lazyParser } from '../rows/row-parser';
import { spacedWords } from '../rows/spaced-words';
import { NETFILTER } from '../trackers';
import { ListParser } from './grammar';
import { RECOGNITION } from './head';
import { findReply } from './reply-line';
import { WORDS } from './tokens';

/** Events and rows typed by hand may end in a port. A row of a dump never does. */
const isFromDump = (row: PrintedRow): boolean =>
  hasKey(row, 'number') && hasKey(row, 'timeout') && !hasKey(row, 'event');

// Rows with one tuple or half a reply, as people post them and conntrackd prints them.

const ELLIPSIS = /(?:\.\.\.|…)$/;
/** A tuple that ends in any other field may have lost its ports, or part of an address. */
const LAST_KEYS_OF_TUPLE = new Set(['dport', 'id', 'dstkey', 'packets', 'bytes']);

/** A row that a program printed, and that stops at an address, may have lost part of it. */
function withReplyPortsSettled(row: PrintedRow, text: string): PrintedRow {
  const lacksPorts = fieldOf(row, 'sport', 'original') && !fieldOf(row, 'sport', 'reply');
  if (!lacksPorts || row.garbled) return row;
  const goesOn = ELLIPSIS.test(text) || row.fields.at(-1)?.key !== 'dst';
  const isByHand = !hasKey(row, 'number') && !hasKey(row, 'timeout');
  return { ...row, portlessReply: goesOn || isByHand ? 'whole' : 'maybe-cut' };
}

/** Settles whether a row that the grammar read with parts missing is an entry. */
function asTrimmedRow(row: PrintedRow, text: string): PrintedRow {
  const last = row.fields.at(-1);
  if (row.fault || !last) return row;
  if (row.fields.some(({ side }) => side === 'reply')) return withReplyPortsSettled(row, text);
  const isUnreplied = row.fields.some(({ value }) => value === '[UNREPLIED]');
  const goesOn = ELLIPSIS.test(text) || (!last.side && last.value !== '[UNREPLIED]');
  const isWholeTuple = goesOn || isUnreplied || LAST_KEYS_OF_TUPLE.has(last.key);
  // With no start, it could be the second half of an entry. That never has [UNREPLIED] after it.
  const isOriginal = isUnreplied || ['name', 'number', 'state'].some((key) => hasKey(row, key));
  if (isWholeTuple && isOriginal) return { ...row, oneTuple: goesOn ? 'whole' : 'maybe-cut' };
  const reason = say('line-ends')`expected src= but the line ends`;
  return { ...row, fault: { offset: text.length, reason, atEnd: true } };
}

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
