import { setTimeout as delay } from 'node:timers/promises';
import {
  EVENTS_SCRIPT,
  InputError,
  say,
  sortEventLines,
  type EventLines,
  type Sentence,
} from '../../core';
import { withScript, type CommandLine } from '../capture/command-line';
import { failed } from '../capture/failures';
import { Program } from '../capture/program';

/** Events are handed on in batches, which costs far less than line by line. */
const BATCH_MS = 100;
/** The script writes every second, so a connection that is silent for this long is dead. */
const SILENT_SECONDS = 15;
const RETRY_MS = { first: 1000, longest: 30_000 };
const MOST_LINES_SAID = 10;
/** No event is this long. It keeps a command that prints no line breaks from filling memory. */
const LONGEST_LINE = 2 ** 16;

export interface ListenerOptions {
  command: CommandLine;
  cwd: string;
  /** How long the command may take to connect. */
  timeoutSeconds: number;
  largestBatch: number;
  signal: AbortSignal;
  onLines(lines: EventLines): void;
  /** `why` is absent when the listener only ended its lease. It is started again either way. */
  onEnd(why: Sentence | undefined): void;
}

/** One run of the events script. */
class Connection {
  isAlive = false;
  private pending = '';
  private said: string[] = [];
  /** Counted in batches, so that a machine that slept does not take that for silence. */
  private batchesLeft: number;

  constructor(
    private readonly program: Program,
    private readonly options: ListenerOptions,
  ) {
    this.batchesLeft = (options.timeoutSeconds * 1000) / BATCH_MS;
  }

  /** Resolves when it has ended, with the reason if that was a failure. */
  async run(): Promise<Sentence | undefined> {
    const { program, options } = this;
    const { command, signal } = options;
    let batches: NodeJS.Timeout | undefined;
    const silence = new Promise<undefined>((resolve) => {
      batches = setInterval(() => {
        this.handOn();
        if (--this.batchesLeft <= 0 || signal.aborted) resolve(undefined);
      }, BATCH_MS);
    });
    program.stdin?.write('\n');
    program.stdout?.setEncoding('utf8').on('data', (text: string) => {
      this.pending += text;
      if (this.pending.length >= options.largestBatch) this.handOn();
    });

    const ending = await Promise.race([program.ended, silence]);
    clearInterval(batches);
    await program.stop();
    this.handOn();
    if (!ending) return say('silent')`The command that listens to events stopped answering.`;
    if (ending.status === 0 && this.isAlive) return undefined;
    if (ending.status === 0) return say('no-events')`The command ended with no events.`;
    const output = [...this.said, ending.stderr].join('\n');
    return failed({ command, ...ending, output }).sentence;
  }

  private handOn(): void {
    const { largestBatch } = this.options;
    for (let end; (end = this.endOfBatch(largestBatch)) > 0;) {
      const lines = sortEventLines(this.pending.slice(0, end));
      this.pending = this.pending.slice(end);
      this.said = [...this.said, ...lines.said].slice(-MOST_LINES_SAID);
      this.isAlive ||= lines.isAlive;
      if (lines.isAlive) this.batchesLeft = (SILENT_SECONDS * 1000) / BATCH_MS;
      this.options.onLines(lines);
    }
    if (this.pending.length > LONGEST_LINE) this.pending = '';
  }

  /** After the last line that fits, or after the first if none does. */
  private endOfBatch(largest: number): number {
    return this.pending.lastIndexOf('\n', largest - 1) + 1 || this.pending.indexOf('\n') + 1;
  }
}

async function connect(options: ListenerOptions): Promise<{ why?: Sentence; worked: boolean }> {
  try {
    const program = await Program.start(withScript(options.command, EVENTS_SCRIPT), {
      cwd: options.cwd,
    });
    const connection = new Connection(program, options);
    return { why: await connection.run(), worked: connection.isAlive };
  } catch (error) {
    if (error instanceof InputError) return { why: error.sentence, worked: false };
    throw error;
  }
}

/** Listens to a node's events until the signal, and connects again whenever that ends. */
export async function listen(options: ListenerOptions): Promise<void> {
  const { signal } = options;
  let wait = RETRY_MS.first;
  while (!signal.aborted) {
    const { why, worked } = await connect(options);
    if (signal.aborted) return;
    options.onEnd(why);
    wait = worked ? RETRY_MS.first : Math.min(2 * wait, RETRY_MS.longest);
    if (why) await delay(wait, undefined, { signal }).catch(() => undefined);
  }
}
