// Runs assembly/rows.ts. A WebAssembly memory reserves gigabytes of addresses, so the scanners of
// a thread take turns at one.
import { COMPILED } from './compiled';
import { MEMORY_SIZE } from './layout';

// Standard globals in Node, browsers and workers alike, though not in the language's own typings.
declare const WebAssembly: {
  Memory: new (pages: { initial: number }) => { buffer: ArrayBuffer };
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: Program };
};
declare const TextEncoder: new () => {
  encodeInto(text: string, into: Uint8Array): { read: number; written: number };
};

/** Whole lines: text, or bytes that were not decoded. */
export type Block = string | Uint8Array;

/** What assembly/host.ts declares. */
export interface Host {
  codeOfAddress(machine: Machine, from: number, end: number): number;
  readText(machine: Machine, from: number, stepId: number, row: number): number;
}

/** What assembly/rows.ts exports. */
interface Program extends Record<'lastStart' | 'end' | 'width', { value: number }> {
  readLines(
    start: number,
    limit: number,
    mostRows: number,
    firstLine: number,
    firstPrefix: number,
    extras: number,
  ): number;
}

const PAGE = 2 ** 16;

export class Machine {
  private static shared?: { machine?: Machine };

  /** Stands for the scanner whose text and steps are in the memory. It keeps no table alive. */
  user: symbol | undefined;
  /** Set only while the program runs. */
  host: Host | undefined;
  readonly program: Program;
  private readonly memory = new WebAssembly.Memory({ initial: MEMORY_SIZE / PAGE });
  readonly bytes = new Uint8Array(this.memory.buffer);
  readonly ints = new Int32Array(this.memory.buffer);
  readonly floats = new Float64Array(this.memory.buffer);
  readonly view = new DataView(this.memory.buffer);
  private readonly encoder = new TextEncoder();

  private constructor() {
    const host = {
      codeOfAddress: (from: number, end: number) => this.host?.codeOfAddress(this, from, end),
      readText: (from: number, stepId: number, row: number) =>
        this.host?.readText(this, from, stepId, row),
    };
    const imports = { env: { memory: this.memory }, host };
    this.program = new WebAssembly.Instance(new WebAssembly.Module(COMPILED), imports).exports;
  }

  /** None where it cannot run. The grammars then read every line, to the same result. */
  static get(): Machine | undefined {
    return (Machine.shared ??= { machine: Machine.start() }).machine;
  }

  private static start(): Machine | undefined {
    // WebAssembly's memory is little-endian, and a typed array is as its processor is.
    if (new Uint8Array(Uint16Array.of(1).buffer)[0] !== 1) return undefined;
    try {
      return new Machine();
    } catch (error) {
      // `ulimit -v` leaves no room for it.
      if (error instanceof RangeError) return undefined;
      throw error;
    }
  }

  textAt(from: number, end: number): string {
    return String.fromCharCode.apply(null, this.bytes.subarray(from, end) as unknown as number[]);
  }

  /** The block must fit the room for text. */
  writeText(block: Block): void {
    if (typeof block !== 'string') return this.bytes.set(block);
    const room = this.bytes.subarray(0, block.length);
    if (this.encoder.encodeInto(block, room).read === block.length) return;
    // One byte a character keeps offsets equal. No shape holds DEL, so a grammar gets those lines.
    this.encoder.encodeInto(block.replace(/[\u0080-\uffff]/g, '\x7f'), room);
  }
}
