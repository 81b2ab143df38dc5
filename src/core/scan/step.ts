import type { FieldRule } from '../formats/rows/field-rules';
import * as layout from './layout';
import type { Machine } from './machine';

/** What makes one step differ from another. */
export interface StepKind {
  /** In a prefix, a NUL stands for any digit. */
  literal: string;
  /** What follows the literal: one of the slots in layout.ts. */
  slot: number;
  rule?: FieldRule;
  /** For a time: the example's text, with digits as 0 and letters as a. */
  timeLayout?: string;
}

/** What a shape's example row held in a column that no slot fills. */
export interface Constant {
  cells: number;
  value: number;
}

/** A step through a line: literal text, then a value. */
export interface ScanStep extends StepKind {
  id: number;
  address: number;
  /** The address of the batch's column that the value goes to. */
  cells?: number;
  /** The first of the steps that may follow, and the next to try when this one fails. */
  next?: ScanStep;
  alternative?: ScanStep;
  /** Of a shape's last step. */
  constants?: Constant[];
}

const { WORD, STEP_LITERAL, CONSTANT_SIZE } = layout;
const FEWEST_WORDS = 2;
const ZERO = 0x30;

const endOfLiteral = ({ literal }: StepKind): number =>
  STEP_LITERAL + 2 * WORD * Math.max(FEWEST_WORDS, Math.ceil(literal.length / WORD));

/** The bytes that a step takes in the machine. */
export function sizeOf(step: ScanStep): number {
  return endOfLiteral(step) + (step.constants ? (step.constants.length + 1) * CONSTANT_SIZE : 0);
}

function writeLiteral({ bytes }: Machine, { address, literal }: ScanStep): void {
  for (let index = 0; index < literal.length; index++) {
    const at = address + STEP_LITERAL + 2 * index - (index % WORD);
    const isAnyDigit = literal[index] === '\0';
    bytes[at] = isAnyDigit ? ZERO : literal.charCodeAt(index);
    bytes[at + WORD] = isAnyDigit ? 0xf0 : 0xff;
  }
}

function writeConstants({ ints, floats }: Machine, start: number, constants: Constant[]): void {
  for (const [index, { cells, value }] of constants.entries()) {
    const at = start + index * CONSTANT_SIZE;
    ints[(at + layout.CONSTANT_CELLS) / 4] = cells;
    if (cells >= layout.EXTRAS) floats[(at + layout.CONSTANT_VALUE) / 8] = value;
    else ints[(at + layout.CONSTANT_VALUE) / 4] = value;
  }
}

export function writeStep(machine: Machine, step: ScanStep): void {
  const { address, constants } = step;
  const set = (field: number, value = 0): void =>
    void (machine.ints[(address + field) / 4] = value);
  const afterLiteral = address + endOfLiteral(step);
  machine.bytes.fill(0, address, address + sizeOf(step));
  set(layout.STEP_NEXT, step.next?.address);
  set(layout.STEP_ALTERNATIVE, step.alternative?.address);
  set(layout.STEP_SLOT, step.slot);
  set(layout.STEP_LENGTH, step.literal.length);
  set(layout.STEP_CELLS, constants ? afterLiteral : step.cells);
  set(layout.STEP_ID, step.id);
  const most = Math.min(step.rule?.most ?? 0, Number.MAX_SAFE_INTEGER);
  machine.view.setBigUint64(address + layout.STEP_MOST, BigInt(most), true);
  writeLiteral(machine, step);
  if (constants) writeConstants(machine, afterLiteral, constants);
}
