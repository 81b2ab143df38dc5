import type { DumpFormat } from '../formats/format';
import type { PrintedRow } from '../formats/rows/printed-row';
import type { TableBuilder } from '../formats/rows/table-builder';
import type { FoundRow } from '../paste/open-row';
import { Batch } from './batch';
import { HostedValues } from './hosted-values';
import { BATCH, PREFIXES, RECENT, STEPS, TEXT_ROOM } from './layout';
import { Machine, type Block } from './machine';
import { Prefixes } from './prefixes';
import { Shapes } from './shapes';

/** Lines that follow each other in a block. */
export interface ScannedLines {
  end: number;
  /** The text of the last. */
  last: string;
  /** The length of the longest. */
  width: number;
}

/**
 * The fast path. It has no grammar of its own: it learns shapes and prefixes from the rows that a
 * grammar has read, and reads the lines that differ from those only in their values.
 */
export class Scanner {
  private readonly token = Symbol();
  private readonly prefixes = new Prefixes();
  private readonly batch: Batch;
  private readonly shapes: Shapes;
  private readonly values: HostedValues;
  private block: Block = '';
  private isBlockWritten = false;

  constructor(builder: TableBuilder) {
    this.batch = new Batch(builder);
    this.shapes = new Shapes(builder, this.batch);
    this.values = new HostedValues(builder, this.shapes.steps);
  }

  /** Sees every row that a grammar finds, read or not. Lines with another label are not scanned. */
  follow({ label }: FoundRow<DumpFormat>): void {
    this.prefixes.setLabel(label);
  }

  /** Learns from the builder's open row, which the grammar read without complaint. */
  learn({ text, format, prefix }: FoundRow<DumpFormat>, printed: PrintedRow): void {
    if (!format.isRegular?.(printed)) return;
    this.shapes.learn(text.text, printed);
    this.prefixes.learn(prefix);
  }

  load(block: Block): void {
    this.block = block;
    this.isBlockWritten = false;
  }

  knows(start: number): boolean {
    const machine = this.takeMachine();
    return machine !== undefined && this.readBatch(machine, start, 0, 1) > 0;
  }

  /** Reads known lines from `start` on, and numbers them from `firstLine`. */
  readLines(start: number, firstLine: number): ScannedLines {
    const scanned = { end: start, last: '', width: 0 };
    const machine = this.takeMachine();
    if (!machine) return scanned;
    const { lastStart, end, width } = machine.program;
    for (let line = firstLine, rows = BATCH; rows === BATCH; line += BATCH) {
      rows = this.readBatch(machine, scanned.end, line, BATCH);
      if (rows === 0) break;
      this.batch.moveToTable(machine, rows);
      scanned.last = machine.textAt(lastStart.value, end.value - 1);
      scanned.end = end.value;
      scanned.width = Math.max(scanned.width, width.value);
    }
    return scanned;
  }

  /** Returns the number of rows that are in the machine's batch. */
  private readBatch(machine: Machine, start: number, firstLine: number, mostRows: number): number {
    const limit = this.block.length;
    const extras = this.batch.extras.length;
    machine.host = this.values;
    try {
      return machine.program.readLines(start, limit, mostRows, firstLine, PREFIXES, extras);
    } finally {
      machine.host = undefined;
    }
  }

  /** Writes what the machine lacks, which is everything if another scanner has used it. */
  private takeMachine(): Machine | undefined {
    const { shapes, prefixes, block } = this;
    // A longer block is a single line, and no row is as long.
    if (shapes.steps.length === 0 || prefixes.isEmpty || block.length > TEXT_ROOM) return undefined;
    const machine = Machine.get();
    if (!machine) return undefined;
    const isNew = machine.user !== this.token;
    machine.user = this.token;
    // The codes of recent addresses belong to one table.
    if (isNew) machine.bytes.fill(0, RECENT, STEPS);
    if (isNew || !this.isBlockWritten) machine.writeText(block);
    this.isBlockWritten = true;
    shapes.write(machine, isNew);
    prefixes.write(machine, shapes.steps[0], isNew);
    return machine;
  }
}
