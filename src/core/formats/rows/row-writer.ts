import { quote, say, type Sentence } from '../../base/sentence';
import { hasPorts, isIcmp, STATES, TCP, UDP } from '../../table/protocols';
import { EVENT_WORDS, Flag, FLAG_WORDS, SIDES } from '../../table/table';
import { ABSENT, EMPTY } from '../../table/values';
import type { DumpFormat } from '../format';
import { ruleOf } from './field-rules';
import { writeField } from './field-values';
import { hasKey, type Fault, type Field, type PrintedRow } from './printed-row';
import { misspeltName, settleProtocol } from './row-protocol';
import type { TableBuilder } from './table-builder';

/** Why a row was not kept, or what was left out of one that was. */
export interface RowFaults {
  fault?: Fault;
  garbled?: Fault;
}

/** The kernel's status bits, which the Go library prints as a number. */
const IPS_SEEN_REPLY = 2;
const IPS_ASSURED = 4;

const STATE_MASK = /<.*>|^X+$/;

const WORD_FLAGS: ReadonlyMap<string, number> = new Map([
  ...[...FLAG_WORDS, ...EVENT_WORDS].map((word) => [word, Flag[word]] as const),
  ['-U', Flag.UPDATE],
  ['-D', Flag.DESTROY],
]);

function statusFlags(status: string): number {
  // OVS's userspace tracker prints 0 for every entry.
  if (status === '0' || status.includes('<')) return 0;
  const has = (bit: number, word: string): boolean =>
    status.startsWith('0x') ? (Number(status) & bit) !== 0 : status.includes(word);
  const unreplied = has(IPS_SEEN_REPLY, 'SEEN_REPLY') ? 0 : Flag.UNREPLIED;
  const assured = has(IPS_ASSURED, 'ASSURED') ? Flag.ASSURED : 0;
  return Flag.KNOWN | unreplied | assured;
}

function flagsOf({ key, value }: Field): number {
  if (key === 'status') return statusFlags(value);
  // A form that ends in `use` prints flags, but for the Go library's, which has `use` in hex.
  if (key === 'use') return value.startsWith('0x') ? 0 : Flag.KNOWN;
  if (key !== 'flag' && key !== 'event') return 0;
  return Flag.KNOWN | (WORD_FLAGS.get(value.replace(/[[\]]/g, '')) ?? 0);
}

/** Returns a fault for a word that is no state and no mask. The word is kept all the same. */
function writeState(
  builder: TableBuilder,
  printed: PrintedRow,
  format: DumpFormat,
): Fault | undefined {
  const { table, size: row } = builder;
  const states = printed.fields.filter(({ key }) => key.startsWith('state'));
  if (states.length === 0) return undefined;
  const values = states.map(({ value }) => value);
  const name = format.kernelState?.(values, table.protocol[row]) ?? values[0];
  const isKnown = STATES.includes(name);
  table.state[row] = isKnown ? STATES.indexOf(name) : builder.texts.codeOf(name);
  if (isKnown || STATE_MASK.test(name)) return undefined;
  return { offset: states[0].start, reason: say('bad-state')`the state ${quote(name)}` };
}

/** The reply's addresses are unknown, as if they had been blanked out. */
function writeUnknownReply({ table, size: row }: TableBuilder): void {
  table.reply.src[row] = EMPTY;
  table.reply.dst[row] = EMPTY;
}

function whatTuplesLack(
  { table, size: row }: TableBuilder,
  printed: PrintedRow,
  format: DumpFormat,
): Sentence | undefined {
  const protocol = table.protocol[row];
  const lacks = say('incomplete-tuple');
  const hasFirstPort = table.original.sport[row] !== ABSENT;
  const isPortless = format.mayLackPorts && !printed.oneTuple && !hasKey(printed, 'sport');
  const needsPorts = protocol === TCP || protocol === UDP || (hasPorts(protocol) && hasFirstPort);
  for (const side of printed.oneTuple ? SIDES.slice(0, 1) : SIDES) {
    const { src, dst, sport, dport } = table[side];
    const lacksAddress = src[row] === ABSENT || dst[row] === ABSENT;
    if (lacksAddress) return lacks`the ${side} tuple lacks an address`;
    const lacksPort = sport[row] === ABSENT || dport[row] === ABSENT;
    const mayLackPort =
      isPortless === true || (side === 'reply' && printed.portlessReply === 'whole');
    if (lacksPort && needsPorts && !mayLackPort) return lacks`the ${side} tuple lacks a port`;
  }
  const lacksId = isIcmp(protocol) && hasFirstPort && table.reply.sport[row] === ABSENT;
  return lacksId && isPortless ? lacks`the reply tuple lacks its id` : undefined;
}

/** OVS and Go print zero ports where a protocol has none. */
function dropFillerPorts({ table, size: row }: TableBuilder, printed: PrintedRow): void {
  const protocol = table.protocol[row];
  if (protocol === TCP || protocol === UDP) return;
  if (isIcmp(protocol) && !hasKey(printed, 'sport')) return;
  for (const { sport, dport } of [table.original, table.reply]) {
    if (sport[row] === 0 && dport[row] === 0) sport[row] = dport[row] = ABSENT;
  }
}

/** Checks a row's values and writes them to the builder's open row. */
export function writeRow(
  builder: TableBuilder,
  printed: PrintedRow,
  format: DumpFormat,
  line: number,
): RowFaults {
  if (printed.fault) return { fault: printed.fault };
  const protocol = settleProtocol(printed);
  if (typeof protocol !== 'number') return { fault: { offset: 0, reason: protocol } };
  const row = builder.begin(line);
  const { table } = builder;
  table.protocol[row] = protocol;
  if (format.alwaysPrintsFlags) table.flags[row] = Flag.KNOWN;

  let garbled = misspeltName(printed, protocol) ?? printed.garbled;
  for (const field of printed.fields) {
    table.flags[row] |= flagsOf(field);
    const rule = ruleOf(field);
    const reason = rule && writeField(builder, field, rule, printed);
    if (!reason) continue;
    const offset = field.start;
    if (rule.column && !rule.optional) return { fault: { offset, reason } };
    garbled ??= { offset, reason: say('garbled')`${quote(`${field.key}=${field.value}`)}` };
  }
  const badState = writeState(builder, printed, format);
  garbled ??= badState;
  if (printed.oneTuple) writeUnknownReply(builder);

  const lack = whatTuplesLack(builder, printed, format);
  if (lack) return { fault: { offset: 0, reason: lack, atEnd: !garbled } };
  dropFillerPorts(builder, printed);
  return { garbled };
}
