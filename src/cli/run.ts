import type { HostInput, HostOptions, Job, JobResult, OnProgress } from '../api';
import { describeFolder, describeProblem, printable, render, type Format } from '../core';
import { print } from './output';

export interface Flags extends Omit<HostOptions, 'log' | 'context' | 'endpoints'> {
  format: Format;
  log?: string[];
  context?: string[];
  endpoints?: string;
}

const inputOf = (file: string): HostInput => (file === '-' ? { name: 'stdin' } : file);

const REDRAW_MS = 200;
const CLEAR_LINE = '\r\x1b[K';

function amountOf(read: number, total: number): string {
  return read <= total ? `${Math.floor((100 * read) / total)}%` : `${Math.round(read / 1e6)} MB`;
}

/** Shows on a terminal how much has been read. A quick job shows nothing. */
async function withProgress<T>(work: (onProgress?: OnProgress) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work();
  const startedAt = Date.now();
  let drawnAt = startedAt;
  try {
    return await work((read, total) => {
      if (Date.now() - drawnAt < REDRAW_MS) return;
      drawnAt = Date.now();
      process.stderr.write(`${CLEAR_LINE}Reading… ${amountOf(read, total)}`);
    });
  } finally {
    if (drawnAt > startedAt) process.stderr.write(CLEAR_LINE);
  }
}

function optionsOf({ log, context, endpoints, ...others }: Flags): HostOptions {
  return {
    ...others,
    log: log?.map(inputOf),
    context: context?.map(inputOf),
    endpoints: endpoints === undefined ? undefined : inputOf(endpoints),
  };
}

function printNotes(
  { investigation, report, note }: JobResult,
  { anonymize, format }: Flags,
): void {
  // These name hosts and files, and people paste a terminal whole.
  const folders = anonymize ? [] : investigation.folders;
  for (const folder of folders) console.error(printable(describeFolder(folder, investigation)));
  // The other formats hold the problems themselves.
  const problems = format === 'text' || format === 'csv' ? report.problems : [];
  for (const problem of problems) console.error(printable(describeProblem(problem)));
  if (note && format === 'text') console.error(printable(note));
}

/** Makes a job the action of a command. */
export function actionOf(job: Job): (files: string | string[], flags: Flags) => Promise<void> {
  return async (files, flags) => {
    const inputs = [files].flat().map(inputOf);
    const outcome = await withProgress((onProgress) =>
      job(inputs, { ...optionsOf(flags), onProgress }),
    );
    // It is set first, as a closed pipe can end the process at any write.
    process.exitCode = Number(outcome.flagged);
    printNotes(outcome, flags);
    await print(render(outcome.report, flags.format));
  };
}
