import { quoted } from '../base/words';
import type { Comparison } from '../compare/comparison';
import { flowIdLimit, flowMask } from '../compare/pairing/flow-ids';
import { hasDump } from '../investigation/investigation';
import type { Table } from '../table/table';
import { findText } from '../table/text-list';
import { CONTEXT_FIELDS, knownNames, namesMatching, type ContextField } from './context-fields';
import { endOf, endTest } from './ends';
import { COLUMN_FIELDS, withPortsOnly, type ColumnField } from './fields';
import { FilterError, suggestion } from './filter-error';
import { parseFilter, type Expression, type FieldTest, type Word } from './grammar';
import { and, anyOfTests, maskOf, not, or, type Mask } from './masks';
import { networkOf } from './networks';
import type { FilterContext, FilteredTable } from './subject';
import { isEquality, NUMBER_OR_RANGE, valueTest } from './values';

type Field = ColumnField | ContextField;

/** The one table behind parsing, completion and docs/filters.md. */
export const FILTER_FIELDS: readonly Field[] = [...COLUMN_FIELDS, ...CONTEXT_FIELDS];

export function fieldsFor(isComparison: boolean): readonly Field[] {
  return FILTER_FIELDS.filter((field) => isComparison || !('ofFlow' in field));
}

const fieldsOf = ({ comparison }: FilteredTable): readonly Field[] =>
  fieldsFor(comparison !== undefined);

function fieldNamed(word: Word, subject: FilteredTable): Field {
  const name = word.text.toLowerCase();
  const fields = fieldsOf(subject);
  const field = fields.find((each) => each.name === name);
  if (field) return field;
  if (FILTER_FIELDS.some((each) => each.name === name)) {
    throw new FilterError(`${name} is a field of comparisons only.`, word);
  }
  const advice = suggestion(
    name,
    fields.map((each) => each.name),
  );
  throw new FilterError(`There is no field ${quoted(word.text)}.${advice}`, word);
}

function columnMask(
  field: ColumnField,
  { operator, values }: FieldTest,
  subject: FilteredTable,
): Mask {
  const { comparison, texts, size } = subject;
  const test = anyOfTests(values.map((value) => valueTest(field, operator, value, texts)));
  if (field.ofFlow && comparison) return maskOf(size, [comparison[field.ofFlow]], test);
  return subject.where((table) => {
    const mask = maskOf(table.size, field.read?.(table) ?? [], test);
    return field.isPort ? withPortsOnly(mask, table) : mask;
  }, field.wholeFlow);
}

/** An address may come with its port. */
function addressMask(field: ColumnField, test: FieldTest, subject: FilteredTable): Mask {
  const plain = test.values.filter((value) => !endOf(value));
  let mask = columnMask(field, { ...test, values: plain }, subject);
  for (const end of test.values.flatMap((value) => endOf(value) ?? [])) {
    mask = or(mask, subject.where(endTest(end, field.name), field.wholeFlow));
  }
  return mask;
}

function matchingMask(field: Field, test: FieldTest, subject: FilteredTable): Mask {
  if (field.type === 'context') {
    return subject.where(field.test(test.values, subject.context), field.wholeFlow);
  }
  return field.type === 'address'
    ? addressMask(field, test, subject)
    : columnMask(field, test, subject);
}

function testMask(test: FieldTest, subject: FilteredTable): Mask {
  const { operator, values } = test;
  const field = fieldNamed(test.field, subject);
  if (!isEquality(operator)) {
    if (field.type !== 'number')
      throw new FilterError(`${field.name} takes ==, != or in.`, values[0]);
    if (values.length > 1) throw new FilterError(`${operator} takes one number.`, values[1]);
  }
  const mask = matchingMask(field, test, subject);
  return operator === '!=' ? not(mask) : mask;
}

/** The field that a word by itself stands for. */
function fieldOfWord(word: Word, subject: FilteredTable): string {
  const { text, literal } = word;
  const lower = text.toLowerCase();
  const fields = fieldsOf(subject);
  if (networkOf(text) ?? endOf(word)) return 'addr';
  if (!literal && NUMBER_OR_RANGE.test(text)) return 'port';
  const owner = literal ? undefined : fields.find(({ words }) => words?.has(lower));
  if (owner) return owner.name;
  if (findText(subject.texts, text) >= 0) return 'addr';
  if (!literal && fields.some(({ name }) => name === lower)) {
    throw new FilterError(`${lower} needs a comparison, such as ${lower} == …`, word);
  }
  const names = knownNames(subject.context);
  if (namesMatching(word, names).length > 0) return 'name';
  // The address's own test says what is wrong with it.
  if (literal || /^\d.*[.:]/.test(text)) return 'addr';
  const known = fields.flatMap(({ name, words }) => [name, ...(words?.keys() ?? [])]);
  const advice = suggestion(text, [...known, ...names]);
  throw new FilterError(`${quoted(text)} is no field, address or port.${advice}`, word);
}

function bareTest(typed: Word, subject: FilteredTable): FieldTest {
  // conntrack prints a flag in brackets, and so it is copied.
  const word = typed.literal
    ? typed
    : { ...typed, text: typed.text.replace(/^\[([a-z_]+)\]$/i, '$1') };
  const meansAny = !word.literal && /^(?:nat|finding)$/i.test(word.text);
  const field = meansAny ? word : { ...word, text: fieldOfWord(word, subject) };
  const value = meansAny ? { ...word, text: 'any' } : word;
  return { kind: 'test', field, operator: '==', values: [value] };
}

function maskFor(expression: Expression, subject: FilteredTable): Mask {
  switch (expression.kind) {
    case 'or':
    case 'and': {
      const join = expression.kind === 'or' ? or : and;
      const [first, ...others] = expression.operands;
      return others.reduce(
        (mask, each) => join(mask, maskFor(each, subject)),
        maskFor(first, subject),
      );
    }
    case 'not':
      return not(maskFor(expression.operand, subject));
    case 'test':
      return testMask(expression, subject);
    case 'bare':
      return testMask(bareTest(expression.word, subject), subject);
  }
}

function evaluate(text: string, subject: FilteredTable): Mask {
  if (text.trim() === '') return new Uint8Array(subject.size).fill(1);
  return maskFor(parseFilter(text), subject);
}

/** By row. Throws a `FilterError`. */
export function entryFilter(text: string, table: Table, context: FilterContext = {}): Mask {
  const { texts, size } = table;
  return evaluate(text, { context, texts, size, where: (test) => test(table, context.snapshot) });
}

/** By flow id. Throws a `FilterError`. A flow stands for its before entry or, if new, its after. */
export function flowFilter(
  text: string,
  comparison: Comparison,
  context: FilterContext = {},
): Mask {
  const { pairing, before, after } = comparison;
  const snapshots = context.investigation?.snapshots.filter(hasDump) ?? [];
  const where: FilteredTable['where'] = (test, wholeFlow) => {
    const maskOfSide = (table: Table): Mask => {
      const dump = table === pairing.before ? before : after;
      return test(
        table,
        snapshots.find((snapshot) => snapshot.dump === dump),
      );
    };
    return flowMask(pairing, maskOfSide, wholeFlow);
  };
  const size = flowIdLimit(pairing);
  return evaluate(text, { context, comparison, texts: pairing.before.texts, size, where });
}
