import fs from 'node:fs';
import { isatty } from 'node:tty';
import { InvalidArgumentError, type Command } from 'commander';
import { record, type RecordingNotice } from '../api';
import { DEFAULT_INTERVAL_SECONDS, DEFAULT_MAX_SIZE_MB, printable, RECORD_SCRIPT } from '../core';
import { print, stopWriting } from './output';

const AFTERWORD = `
In the command, \${script} stands for the shell script that captures or listens. For another node:
  conntrack-lens record node1 -- ssh core@node1 sudo -n '\${script}'
It records until Ctrl+C, and exits with 1 if pinned incidents fill the folder first.`;

interface Flags {
  interval: number;
  maxSize: number;
  script?: boolean;
}

function decimal(text: string): number {
  if (!/^\d+(?:\.\d+)?$/.test(text)) throw new InvalidArgumentError('It must be a plain number.');
  return Number(text);
}

function show(notice: RecordingNotice, folder: string): void {
  if (notice.kind === 'progress') return;
  if ('files' in notice) return console.log(printable(`${notice.time} ${notice.message}`));
  if (notice.kind !== 'started') return console.error(printable(notice.message));
  const node = notice.host ? ` ${notice.host}` : '';
  console.error(printable(`Recording${node} into ${folder}. Press Ctrl+C to stop.`));
}

/** Node forgets that nohup has turned SIGHUP off, so this goes by what else nohup does. */
const isUnderNohup = (): boolean =>
  !isatty(process.stdin.fd) && fs.fstatSync(process.stdout.fd).isFile();

async function run(folder: string, command: string[], { interval, maxSize }: Flags): Promise<void> {
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  process.on('SIGINT', stop);
  process.on('SIGTERM', stop);
  process.on('SIGQUIT', stop);
  process.on('SIGHUP', isUnderNohup() ? () => undefined : stop);
  // The folder is the result. A terminal or a pipe that has closed must not cut it short.
  process.stdout.off('error', stopWriting);
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  const { stopped, message } = await record(folder, {
    interval,
    maxSize,
    command: command.length > 0 ? command : undefined,
    signal: stopping.signal,
    onNotice: (notice) => show(notice, folder),
  });
  process.exitCode = Number(stopped === 'full');
  console.error(message);
}

export function addRecordCommand(root: Command): void {
  root
    .command('record')
    .description("keep a node's events and captures of its table, and pin each flush")
    .usage('[options] <folder> [-- command...]')
    .argument('[folder]', 'where to keep them')
    .argument('[command...]', 'what captures the table, if not conntrack on this machine')
    .option('--interval <seconds>', 'between two captures', decimal, DEFAULT_INTERVAL_SECONDS)
    .option('--max-size <MB>', 'the most that the folder may take', decimal, DEFAULT_MAX_SIZE_MB)
    .option('--script', 'print a shell script that records on a node with no Node.js')
    .addHelpText('after', AFTERWORD)
    .action((folder: string | undefined, command: string[], flags: Flags) =>
      flags.script ? print([RECORD_SCRIPT]) : run(folder ?? '', command, flags),
    );
}
