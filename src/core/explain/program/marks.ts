import type {
  Chain,
  Element,
  Expression,
  Operator,
  RuleTable,
  SetSource,
  Step,
} from '../../context/rules/model';
import { ALL_BITS } from '../../context/rules/values';

export function apply(operator: Operator, left: number, right: number): number {
  switch (operator) {
    case '&':
      return (left & right) >>> 0;
    case '|':
      return (left | right) >>> 0;
    case '^':
      return (left ^ right) >>> 0;
    case '<<':
      return (left << right) >>> 0;
    case '>>':
      return left >>> right;
  }
}

/** The bits of the packet's and the connection's marks that an expression looks at. */
export function markBitsIn(expression: Expression): number {
  if (typeof expression !== 'object')
    return expression === 'mark' || expression === 'connectionMark' ? ALL_BITS : 0;
  const { operator, left, right } = expression;
  if (operator === '&' && typeof right === 'number' && typeof left === 'string')
    return (markBitsIn(left) & right) >>> 0;
  return (markBitsIn(left) | markBitsIn(right)) >>> 0;
}

/** Undefined if it depends on more than the one mark, or moves its bits. */
function resultFor(expression: Expression, field: string, mark: number): number | undefined {
  if (typeof expression === 'number') return expression;
  if (typeof expression === 'string') return expression === field ? mark : undefined;
  const left = resultFor(expression.left, field, mark);
  const right = resultFor(expression.right, field, mark);
  const shifts = expression.operator === '<<' || expression.operator === '>>';
  return left === undefined || right === undefined || shifts
    ? undefined
    : apply(expression.operator, left, right);
}

/** What some rules do with marks. The two kinds of mark are counted together. */
export interface Effects {
  readBits: number;
  writtenBits: number;
}

function addEffects(effects: Effects, step: Step): void {
  if (step.kind === 'match' || step.kind === 'map') {
    for (const key of step.keys) effects.readBits |= markBitsIn(key);
  }
  if (
    step.kind === 'unknown-action' ||
    (step.kind === 'map' && (step.use === 'mark' || step.use === 'connectionMark'))
  )
    effects.writtenBits = ALL_BITS;
  if (step.kind !== 'mark') return;
  const fromClear = resultFor(step.value, step.field, 0);
  const fromSet = resultFor(step.value, step.field, ALL_BITS);
  if (fromClear !== undefined && fromSet !== undefined) {
    effects.writtenBits |= fromClear | ~fromSet;
  } else {
    effects.writtenBits = ALL_BITS;
    effects.readBits |= markBitsIn(step.value);
  }
}

function elementsOf(set: SetSource, table: RuleTable): Element[] {
  return typeof set === 'string'
    ? (table.sets.find(({ name }) => name === set)?.elements ?? [])
    : set;
}

function chainsCalledBy(step: Step, table: RuleTable): string[] {
  if ('chain' in step) return [step.chain];
  if (step.kind !== 'map' || step.use !== 'verdict') return [];
  return elementsOf(step.set, table).flatMap(({ value }) =>
    value && 'chain' in value ? value.chain : [],
  );
}

function valuesSetBy(step: Step, table: RuleTable): number[] {
  if (step.kind === 'mark') return [resultFor(step.value, step.field, 0) ?? []].flat();
  if (step.kind !== 'map' || (step.use !== 'mark' && step.use !== 'connectionMark')) return [];
  return elementsOf(step.set, table).flatMap(({ value }) =>
    Array.isArray(value) && 'least' in value[0] ? value[0].least : [],
  );
}

/** The values that rules put into either mark. A copy from one to the other adds none. */
export function markValuesIn(tables: readonly RuleTable[]): number[] {
  const values = new Set<number>();
  for (const table of tables) {
    for (const { steps } of table.chains.flatMap(({ rules }) => rules))
      for (const step of steps) for (const value of valuesSetBy(step, table)) values.add(value);
  }
  return [...values];
}

/** The effects of a base chain, with those of every chain that it can reach. */
export function effectsOf(
  base: Chain,
  table: RuleTable,
  chains: ReadonlyMap<string, Chain>,
): Effects {
  const effects = { readBits: 0, writtenBits: 0 };
  const reached = new Set([base.name]);
  for (const name of reached) {
    const rules = chains.get(name)?.rules;
    if (!rules) effects.writtenBits = ALL_BITS;
    for (const { steps } of rules ?? []) {
      for (const step of steps) {
        addEffects(effects, step);
        for (const called of chainsCalledBy(step, table)) reached.add(called);
      }
    }
  }
  return effects;
}
