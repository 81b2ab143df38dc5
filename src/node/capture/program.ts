import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { withHome, type CommandLine } from './command-line';
import { notStarted } from './failures';

const HAS_PROCESS_GROUPS = process.platform !== 'win32';
const MOST_STDERR = 4096;
/** How long a program has to end by itself before it is killed. */
const GRACE_MS = 1500;
/** A child of the program, such as ssh's shared connection, can hold its pipes open for good. */
const DRAIN_MS = 250;

/**
 * Reads a process group, and then waits for another line. If its input closes first, this process
 * has died with no chance to tidy up, so it ends that group and removes the file $1.
 */
const WATCHDOG = [
  'read -r group && read -r _ && exit',
  '[ "$group" ] && kill -s TERM -- "-$group" && sleep 2 && kill -s KILL -- "-$group"',
  'rm -f -- "$1"',
].join('; ');

export interface Ending {
  /** Null when a signal ended it. */
  status: number | null;
  signal: NodeJS.Signals | null;
  /** The last of what it said. */
  stderr: string;
}

export interface ProgramOptions {
  /** A file for its output. With none, it has pipes for input and output. */
  output?: { fd: number; file: string };
  /** Where it runs, if not where this process does. */
  cwd?: string;
}

function startWatchdog(file = ''): Writable {
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'watchdog', file], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  // Without it the program still runs, and is still stopped in every orderly end.
  watchdog.on('error', () => undefined);
  return watchdog.stdin.on('error', () => undefined);
}

/** A running command. Neither it nor its children outlive this process. */
export class Program {
  readonly ended: Promise<Ending>;
  private stderr = '';
  private stopping?: Promise<void>;

  private constructor(
    private readonly child: ChildProcess,
    private readonly pid: number,
    private readonly watchdog: Writable | undefined,
  ) {
    watchdog?.write(`${pid}\n`);
    // A program need not read its input.
    child.stdin?.on('error', () => undefined);
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.stderr = (this.stderr + text).slice(-MOST_STDERR);
    });
    this.ended = this.awaitEnd();
  }

  static async start(command: CommandLine, { output, cwd }: ProgramOptions = {}): Promise<Program> {
    const [name, ...args] = command;
    const watchdog = HAS_PROCESS_GROUPS ? startWatchdog(output?.file) : undefined;
    try {
      const child = spawn(withHome(name), args, {
        stdio: output ? ['ignore', output.fd, 'pipe'] : 'pipe',
        // In a session of its own it has no terminal, so sudo and ssh fail where they would prompt.
        detached: HAS_PROCESS_GROUPS,
        cwd,
      });
      if (child.pid !== undefined) return new Program(child, child.pid, watchdog);
      const [error] = (await once(child, 'error')) as [Error];
      throw error;
    } catch (error) {
      watchdog?.end('\n\n');
      throw notStarted(name, error as NodeJS.ErrnoException);
    }
  }

  get stdin(): Writable | null {
    return this.child.stdin;
  }

  get stdout(): Readable | null {
    return this.child.stdout;
  }

  /** Ends it and its children, whether or not they heed a request to. */
  stop(): Promise<void> {
    this.stopping ??= this.terminate();
    return this.stopping;
  }

  private async terminate(): Promise<void> {
    // A script at the far end of ssh, or under sudo, can be reached only through its pipes.
    this.child.stdin?.end();
    this.signal('SIGTERM');
    await Promise.race([this.ended, setTimeout(GRACE_MS, undefined, { ref: false })]);
    this.signal('SIGKILL');
    this.release();
  }

  private async awaitEnd(): Promise<Ending> {
    const closed = once(this.child, 'close');
    const [status, signal] = (await once(this.child, 'exit')) as [number | null, Ending['signal']];
    await Promise.race([closed, setTimeout(DRAIN_MS)]);
    return { status, signal, stderr: this.stderr };
  }

  private signal(signal: NodeJS.Signals): void {
    try {
      process.kill(HAS_PROCESS_GROUPS ? -this.pid : this.pid, signal);
    } catch {
      // It has ended, or runs as another user.
    }
  }

  private release(): void {
    for (const pipe of this.child.stdio) pipe?.destroy();
    this.child.unref();
    this.watchdog?.end('\n');
  }
}
