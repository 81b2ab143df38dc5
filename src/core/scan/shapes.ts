// A shape is a row that the grammar accepted, with its values taken out. A table of millions has a
// few dozen. They share their beginnings, so together they are a tree of steps.
import { detached } from '../base/words';
import { ruleOf, type FieldRule } from '../formats/rows/field-rules';
import { hasKey, type Field, type PrintedRow } from '../formats/rows/printed-row';
import type { TableBuilder } from '../formats/rows/table-builder';
import { isIcmp, TCP, UDP } from '../table/protocols';
import type { Batch } from './batch';
import { ADDRESS, END, LONGEST_SHAPE, MEMORY_SIZE, NUMBER, STEPS, TEXT } from './layout';
import type { Machine } from './machine';
import { sizeOf, writeStep, type ScanStep, type StepKind } from './step';
import { timeLayout } from './times';

/** Past this a row is left to the grammar, so that ever new shapes cost only linear time. */
const MOST_ALTERNATIVES = 64;
/** No shape takes more of the machine's memory. */
const ROOM_FOR_A_SHAPE = 64 * LONGEST_SHAPE;

/** A time with a zone in letters may mean something else with other letters. */
const NAMED_ZONE = /[A-Z]{2}|Z/;
const HEX_LABELS = /^0x[\da-f]+$/;

export const isPlainText = (text: string): boolean =>
  text.length <= LONGEST_SHAPE && !/[^\t -~]/.test(text);

/** Undefined for a value that becomes part of the literal text. */
function slotOf({ key, value }: Field, rule: FieldRule, builder: TableBuilder): number | undefined {
  switch (rule.kind) {
    case 'address':
      return builder.address(value) === undefined ? undefined : ADDRESS;
    case 'number':
      return /^\d+$/.test(value) ? NUMBER : undefined;
    case 'time':
      return NAMED_ZONE.test(value) ? undefined : TEXT;
    case 'note':
      return key === 'labels' && HEX_LABELS.test(value) ? TEXT : undefined;
  }
}

/** Other rows mean different things with different values: zero ports may be only filler. */
function hasUsualTuples(printed: PrintedRow, protocol: number): boolean {
  if (hasKey(printed, 'srckey')) return false;
  if (isIcmp(protocol)) return !hasKey(printed, 'sport');
  return (protocol === TCP || protocol === UDP) && !hasKey(printed, 'type');
}

function repeatsAKey({ fields }: PrintedRow): boolean {
  const keys = fields.filter(({ key }) => key !== 'flag').map(({ side, key }) => `${side}.${key}`);
  return new Set(keys).size < keys.length;
}

const isSameKind = (a: StepKind, b: StepKind): boolean =>
  a.literal === b.literal &&
  a.slot === b.slot &&
  a.rule === b.rule &&
  a.timeLayout === b.timeLayout;

export class Shapes {
  /** By id. The first is the root, and its alternatives are the other first steps. */
  readonly steps: ScanStep[] = [];
  private readonly unwritten = new Set<ScanStep>();
  private freeAddress = STEPS;

  constructor(
    private readonly builder: TableBuilder,
    private readonly batch: Batch,
  ) {}

  /** Learns from the builder's open row, which the grammar read from `text` without complaint. */
  learn(text: string, printed: PrintedRow): void {
    const { builder } = this;
    const isFull = this.freeAddress + ROOM_FOR_A_SHAPE > MEMORY_SIZE;
    if (isFull || !isPlainText(text) || repeatsAKey(printed)) return;
    if (!hasUsualTuples(printed, builder.table.protocol[builder.size])) return;
    const kinds = this.kindsOf(text, printed);
    let previous: ScanStep | undefined;
    for (const kind of kinds) {
      previous = this.stepAfter(previous, kind, kinds);
      if (!previous) return;
    }
  }

  write(machine: Machine, isMachineNew: boolean): void {
    for (const step of isMachineNew ? this.steps : this.unwritten) writeStep(machine, step);
    if (this.unwritten.size > 0) this.unwritten.clear();
  }

  /** None for a row with a mask: whether that is a typing error depends on the values beside it. */
  private kindsOf(text: string, { fields }: PrintedRow): StepKind[] {
    const kinds: StepKind[] = [];
    let from = 0;
    for (const field of fields) {
      const rule = ruleOf(field);
      if (!rule) continue;
      const slot = slotOf(field, rule, this.builder);
      if (slot === undefined && field.side) return [];
      if (slot === undefined) continue;
      kinds.push({
        literal: text.slice(from, field.valueStart),
        slot,
        rule,
        timeLayout: rule.kind === 'time' ? timeLayout(field.value) : undefined,
      });
      from = field.end;
    }
    return [...kinds, { literal: text.slice(from), slot: END }];
  }

  private stepAfter(
    previous: ScanStep | undefined,
    kind: StepKind,
    shape: StepKind[],
  ): ScanStep | undefined {
    let last: ScanStep | undefined;
    let count = 0;
    for (let step = previous ? previous.next : this.steps.at(0); step; step = step.alternative) {
      if (isSameKind(step, kind)) return step;
      last = step;
      count++;
    }
    if (count >= MOST_ALTERNATIVES) return undefined;
    const step = this.add(kind, shape);
    if (last) last.alternative = step;
    else if (previous) previous.next = step;
    this.unwritten.add(last ?? previous ?? step).add(step);
    return step;
  }

  private add(kind: StepKind, shape: StepKind[]): ScanStep {
    const { batch, steps } = this;
    const cellsOf = ({ rule }: StepKind): number | undefined => rule && batch.cellsOf(rule);
    const step: ScanStep = {
      ...kind,
      literal: detached(kind.literal),
      cells: cellsOf(kind),
      id: steps.length,
      address: this.freeAddress,
    };
    if (kind.slot === END) {
      const filled = shape.map(cellsOf);
      step.constants = batch.openRow().filter(({ cells }) => !filled.includes(cells));
    }
    this.freeAddress += sizeOf(step);
    steps.push(step);
    return step;
  }
}
