// Turns the text of one field into what its column holds.
import { quote, say, type Sentence } from '../../base/sentence';
import { epochStamp, findStamp, type Stamp } from '../../base/time';
import { Flag, setExtra } from '../../table/table';
import { ABSENT } from '../../table/values';
import type { FieldRule } from './field-rules';
import { isAddressMask, isNumberMask, isNumberTypo, isTypo } from './masks';
import type { Field, PrintedRow } from './printed-row';
import type { TableBuilder } from './table-builder';

/** An address with a note or a chat's link beside it. */
const ANNOTATED = /^([\da-f.:]+) ?(?:\(.*\)|<http.*>)$/i;
/** An entry that is quoted in a sentence may end in its punctuation. */
const NUMBER = /^(\d+|0x[\da-f]+)(?:\(sec\)|[.,;)])?$/i;
const NANOSECONDS = /^\d{18,19}$/;
const EVENT_TIME = /^\[(\d+)\.(\d+) *\]$/;
/** Go prints the epoch for a time that the kernel did not record. */
const GO_EPOCH = /^19(?:69|70)-.*[A-Z]{2}/;

/** conntrack pads the microseconds on the right instead of the left, so they are a whole number. */
export const eventStamp = (seconds: number, microseconds: number): Stamp | undefined =>
  epochStamp(seconds * 1000 + microseconds / 1000);

export function fieldTime(value: string): Stamp | undefined {
  if (NANOSECONDS.test(value)) return epochStamp(Number(value.slice(0, -6)));
  const event = EVENT_TIME.exec(value);
  return event ? eventStamp(Number(event[1]), Number(event[2].slice(0, 6))) : findStamp(value);
}

/** A number to store, nothing for a mask, or what is wrong. */
type Stored = number | undefined | Sentence;

function addressIn({ key, value }: Field, builder: TableBuilder): Stored {
  const code = builder.address(value) ?? builder.address(ANNOTATED.exec(value)?.[1] ?? '');
  if (code !== undefined || isAddressMask(value)) return code;
  return say('bad-address')`${quote(`${key}=${value}`)} is not an address`;
}

function numberIn({ key, value }: Field, most: number): Stored {
  const digits = NUMBER.exec(value)?.[1];
  if (digits === undefined && isNumberMask(value)) return undefined;
  if (Number(digits) <= most) return Number(digits);
  return say('bad-number')`${quote(`${key}=${value}`)} is not a number from 0 to ${most}`;
}

function timeIn({ value }: Field, { extra }: FieldRule, builder: TableBuilder): Stored {
  if (GO_EPOCH.test(value)) return undefined;
  const stamp = fieldTime(value);
  if (!stamp) return say('bad-time')`${quote(value)} is not a time`;
  if (!stamp.zoned && extra) {
    builder.table.flags[builder.size] |= extra === 'start' ? Flag.LOCAL_START : Flag.LOCAL_TIME;
  }
  return stamp.ms;
}

function valueIn(field: Field, rule: FieldRule, builder: TableBuilder): Stored {
  switch (rule.kind) {
    case 'address':
      return addressIn(field, builder);
    case 'number':
      return numberIn(field, rule.most);
    case 'time':
      return timeIn(field, rule, builder);
    case 'note':
      return builder.noteIndex(field.value);
  }
}

function typoIn(field: Field, { fields }: PrintedRow): Sentence | undefined {
  const others = fields.filter((other) => other !== field && other.side).map(({ value }) => value);
  const hasTypo = field.side ? isTypo(field.value, others) : isNumberTypo(field.value);
  if (!hasTypo) return undefined;
  return say('typo')`${quote(`${field.key}=${field.value}`)} has a stray character`;
}

/** Writes a field to the builder's open row. Returns what is wrong with it, if anything. */
export function writeField(
  builder: TableBuilder,
  field: Field,
  rule: FieldRule,
  printed: PrintedRow,
): Sentence | undefined {
  const value = valueIn(field, rule, builder) ?? typoIn(field, printed);
  if (typeof value === 'object') return value;
  const { table, size: row } = builder;
  if (rule.column) {
    rule.column(table)[row] = value ?? (rule.optional ? ABSENT : builder.texts.codeOf(field.value));
  } else if (rule.extra && value !== undefined) {
    setExtra(builder.extraColumn(rule.extra), row, value);
  }
  return undefined;
}
