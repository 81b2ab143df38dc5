import { CommanderError } from 'commander';
import { FilterError, FlowError, InputError, printable } from '../core';
import { COULD_NOT, fail, stopWriting } from './output';
import { program } from './program';

function describeFailure(error: unknown): string {
  if (error instanceof FilterError)
    return `--filter, at character ${error.offset + 1}: ${printable(error.message)}`;
  if (error instanceof FlowError) {
    const pointer = ' '.repeat(error.offset) + '^'.repeat(Math.max(error.length, 1));
    const { offset, reason, flow } = error;
    return `--flow, at character ${offset + 1}: ${printable(reason.message)}\n  ${printable(flow)}\n  ${pointer}`;
  }
  if (error instanceof InputError) return printable(error.message);
  return `internal error: ${(error as Error).stack}`;
}

async function main(): Promise<void> {
  process.stdout.on('error', stopWriting);
  try {
    await program().parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) fail(describeFailure(error));
    process.exit(error.exitCode === 0 ? 0 : COULD_NOT);
  }
}

void main();
