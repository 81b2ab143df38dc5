import type { HostInput, HostOptions, Job, Outcome } from '../api';
import { describeFolder, describeProblem, printable, render, type Format } from '../core';
import { print } from './output';
import { withProgress } from './progress';

export interface Flags extends Omit<HostOptions, 'log' | 'context' | 'endpoints'> {
  format: Format;
  log?: string[];
  context?: string[];
  endpoints?: string;
}

const inputOf = (file: string): HostInput => (file === '-' ? { name: 'stdin' } : file);

function optionsOf({ log, context, endpoints, ...others }: Flags): HostOptions {
  return {
    ...others,
    log: log?.map(inputOf),
    context: context?.map(inputOf),
    endpoints: endpoints === undefined ? undefined : inputOf(endpoints),
  };
}

function printNotes({ investigation, report, note }: Outcome, { anonymize, format }: Flags): void {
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
