// People lay an entry out with a tuple on each line, under labels and with remarks of their own.
import type { ReplyOnLine } from '../../paste/wrapping';
import { REPLY_LABEL } from './labels';

const VALUE = '[^\\s"`]+';
const ENDS = `src=(${VALUE}) dst=(${VALUE})(?: sport=(${VALUE}) dport=(${VALUE}))?`;
const MORE_FIELDS = `(?: +(?:[a-z-]+=${VALUE}|\\[[A-Z_]+\\]))*`;
const TUPLE = new RegExp(`\\b${ENDS}${MORE_FIELDS}`);
const NAMES_REPLY = new RegExp(`(?<![A-Za-z])${REPLY_LABEL}`);
/** What is left of a line that was wrapped has none of these. */
const REMARK_OR_QUOTE = /^\s*(?:[#("`]|\/\/|<[-=]|[-=]>)/;
const LABEL_END = /[:)\]`"] *$/;
/** A reply is followed by no other tuple. */
const BEGINS_ENTRY = new RegExp(`\\b${ENDS}(?: +[a-z-]+=${VALUE})*(?: +\\[UNREPLIED\\])? +src=`);

function onlyTupleIn(text: string): RegExpExecArray | undefined {
  const tuple = text.indexOf('src=') === text.lastIndexOf('src=') && TUPLE.exec(text);
  return tuple || undefined;
}

/** A reply mirrors some value of the original, unless NAT changed all four. */
function mirrors([, src, dst, sport, dport]: string[], [, ...reply]: string[]): boolean {
  return [dst, src, dport, sport].some((value, index) => value && value === reply[index]);
}

export function findReply(row: string, line: string): ReplyOnLine | 'apart' | undefined {
  if (BEGINS_ENTRY.test(line) && onlyTupleIn(row)) return 'apart';
  const reply = onlyTupleIn(line);
  const original = reply && onlyTupleIn(row);
  if (!reply || !original) return undefined;
  const label = line.slice(0, reply.index);
  if (label.includes('=') && !NAMES_REPLY.test(label)) return undefined;

  const endOfRow = original.index + original[0].length;
  const restOfRow = row.slice(endOfRow).trim();
  const hasLabel = LABEL_END.test(label) && !label.includes('[UNREPLIED]');
  const isLaidOut = restOfRow === '' ? hasLabel : REMARK_OR_QUOTE.test(restOfRow);
  const isReply = NAMES_REPLY.test(label) || mirrors(original, reply);
  // In a list of bare tuples, one to a line, the second is not the reply of the first.
  if (!isReply) return original.index === 0 && (hasLabel || !label.trim()) ? 'apart' : undefined;
  // Some people move the flag to the end, but an entry has it only once.
  if ([original, reply].every(([tuple]) => tuple.includes('[UNREPLIED]'))) return 'apart';
  if (!isLaidOut) return undefined;
  const end = reply.index + reply[0].length;
  return {
    endOfRow,
    start: reply.index,
    end: REMARK_OR_QUOTE.test(line.slice(end)) ? end : line.length,
  };
}
