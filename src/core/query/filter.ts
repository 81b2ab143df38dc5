import type { Comparison } from '../compare/comparison';
import { NONE } from '../compare/pairing';
import type { Snapshot } from '../model/snapshot';
import { quoted } from '../model/words';
import { FILTER_FIELDS, nearest, type FilterField } from './filter-fields';
import { parseFilter, type Expression, type Operator, type Word } from './filter-grammar';
import { isNetwork, valueTest, wrong, type ValueTest } from './filter-values';

/** Takes a row of a table, or a flow of a comparison. */
export type Filter = (id: number) => boolean;

/** What a filter runs on. */
interface Subject {
  fields: readonly FilterField[];
  texts: readonly string[];
  /** True when any value of the field passes the test. */
  any(field: FilterField, test: ValueTest): Filter;
}

function some<T>(tests: readonly ((value: T) => boolean)[]): (value: T) => boolean {
  return tests.length === 1 ? tests[0] : (value) => {
    for (const test of tests) if (test(value)) return true;
    return false;
  };
}
const not = (filter: Filter): Filter => (id) => !filter(id);
const every = (filters: readonly Filter[]): Filter => (filters.length === 1 ? filters[0] : not(some(filters.map(not))));

function fieldNamed(word: Word, { fields }: Subject): FilterField {
  const name = word.text.toLowerCase();
  const field = fields.find((each) => each.name === name);
  if (field) return field;
  if (FILTER_FIELDS.some((each) => each.name === name)) throw wrong(`${name} is a field of comparisons only.`, word);
  throw wrong(`There is no field ${quoted(word.text)}. Did you mean ${nearest(word.text, fields.map((each) => each.name))}?`, word);
}

function test(subject: Subject, field: FilterField, operator: Operator, values: readonly Word[]): Filter {
  const matches = subject.any(field, some(values.map((value) => valueTest(field, operator, value, subject.texts))));
  return operator === '!=' ? not(matches) : matches;
}

function bare(subject: Subject, word: Word): Filter {
  const is = (name: string, text = word.text): Filter => test(subject, fieldNamed({ ...word, text: name }, subject), '==', [{ ...word, text }]);
  const lower = word.text.toLowerCase();
  const [, host, port] = /^(\[.*\]|[\d.]+|):(\d+)$/.exec(word.text) ?? [];
  if (isNetwork(word.text) || word.literal) return is('addr');
  if (port) return every([...(host ? [is('addr', host)] : []), is('port', port)]);
  if (/^\d+(?:(?:\.\.|-)\d+)?$/.test(word.text)) return is('port');
  if (lower === 'nat') return is('nat', 'any');
  const owner = subject.fields.find((field) => field.words?.has(lower));
  if (owner) return is(owner.name);
  if (subject.texts.includes(word.text) || /^\d.*[.:]/.test(word.text)) return is('addr');
  if (subject.fields.some((field) => field.name === lower)) throw wrong(`${lower} needs a comparison, such as ${lower} == …`, word);
  const known = subject.fields.flatMap((field) => [field.name, ...(field.words?.keys() ?? [])]);
  throw wrong(`${quoted(word.text)} is no field, address or port. Did you mean ${nearest(word.text, known)}?`, word);
}

function build(subject: Subject, expression: Expression): Filter {
  switch (expression.kind) {
    case 'or': return some(expression.operands.map((operand) => build(subject, operand)));
    case 'and': return every(expression.operands.map((operand) => build(subject, operand)));
    case 'not': return not(build(subject, expression.operand));
    case 'test': return test(subject, fieldNamed(expression.field, subject), expression.operator, expression.values);
    case 'bare': return bare(subject, expression.word);
  }
}

const compile = (text: string, subject: Subject): Filter => (text.trim() ? build(subject, parseFilter(text)) : () => true);

const anyIn = (table: Snapshot, field: FilterField, passes: ValueTest): Filter => some((field.read?.(table) ?? []).map((get): Filter => (row) => passes(get(row))));

export const ENTRY_FIELDS = FILTER_FIELDS.filter((field) => !field.ofFlow);

/** Throws a `FilterError`. */
export function entryFilter(text: string, table: Snapshot): Filter {
  return compile(text, { fields: ENTRY_FIELDS, texts: table.texts, any: (field, passes) => anyIn(table, field, passes) });
}

/** Throws a `FilterError`. A flow stands for its before entry, or its after entry if it is new. */
export function flowFilter(text: string, comparison: Comparison): Filter {
  const { before, after, successor, swapped } = comparison.pairing;
  const any = (field: FilterField, passes: ValueTest): Filter => {
    const cells = field.ofFlow && comparison[field.ofFlow];
    if (cells) return (id) => passes(id < cells.length ? cells[id] : 0);
    const [inBefore, inAfter] = [anyIn(before, field, passes), anyIn(after, field, passes)];
    // An entry that kept its binding has nothing more to show.
    const inSuccessors = (id: number): boolean => comparison.changes[id] !== 0
      && ((successor[id] !== NONE && inAfter(successor[id])) || (swapped[id] !== NONE && inAfter(swapped[id])));
    return (id) => (id >= before.size ? inAfter(id - before.size) : inBefore(id) || (field.wholeFlow === true && inSuccessors(id)));
  };
  return compile(text, { fields: FILTER_FIELDS, texts: before.texts, any });
}
