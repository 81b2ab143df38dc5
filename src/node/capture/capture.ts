import { lstatSync } from 'node:fs';
import fs, { type FileHandle } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import {
  CAPTURE_SCRIPT,
  captureHeader,
  InputError,
  listsTable,
  looksLikeDump,
  namePart,
  say,
  TABLE_FORMAT,
  timeInName,
  UNFINISHED,
  type CaptureMark,
} from '../../core';
import { readsLocalTable, takesScript, withScript, type CommandLine } from './command-line';
import { failed, notWritten } from './failures';
import { Program, type Ending } from './program';
import { surveyOf, type Survey } from './survey';

/** A capture shows who talks to whom. */
export const OWNER_ONLY = 0o600;
/** Enough to need a new block on the disk. */
const DISK_PROBE = Buffer.alloc(2 ** 16);

export interface CaptureRequest {
  command: CommandLine;
  /** Where the command runs, if not where this process does. */
  cwd?: string;
  folder: string;
  timeoutSeconds: number;
  signal?: AbortSignal;
  /** What `${script}` stands for. */
  script?: string;
  /** The file's name with no extension. By default it gives the time. */
  name?: string;
}

interface Content extends Survey {
  /** The commands of the script that failed. The table is never among them. */
  missing: FailedMark[];
}

export interface Capture extends Content {
  file: string;
}

interface UnfinishedFile {
  file: string;
  handle: FileHandle;
}

// Whether a command that has ended gave a whole table. Each check throws the reason if not.

type FailedMark = Extract<CaptureMark, { kind: 'failed' }>;

const COUNT_LINE = /^conntrack v.*flow entries have been shown\.$/m;

/** Returns what the script could not get, apart from the table. */
function checkScriptOutput(
  { start, marks }: Survey,
  command: CommandLine,
  ending: Ending,
): FailedMark[] {
  // `oc debug` prints what its pod says on standard output.
  if (marks.length === 0) {
    throw failed({ command, ...ending, output: `${start}\n${ending.stderr}` });
  }
  const failures = marks.filter((mark) => mark.kind === 'failed');
  const table = failures.find((mark) => listsTable(mark.command));
  if (table) {
    throw failed({ command, subject: 'conntrack', status: table.status, output: table.said });
  }
  if (marks.at(-1)?.kind === 'end') return failures;
  if (ending.status !== 0) throw failed({ command, ...ending, output: ending.stderr });
  throw new InputError(say('capture-cut')`The output stopped before the capture was complete.`);
}

/** `headerLength` is how much of the file is ours and not the command's. */
function checkPlainOutput(
  survey: Survey,
  headerLength: number,
  command: CommandLine,
  ending: Ending,
): void {
  const start = survey.start.slice(headerLength);
  const hasEntries = looksLikeDump(start);
  const output = hasEntries ? ending.stderr : `${start}\n${ending.stderr}`;
  // Open vSwitch and /proc print nothing at all for an empty table.
  const isEmptyTable = COUNT_LINE.test(output) || (!output.trim() && readsLocalTable(command));
  if (ending.status === 0 && (hasEntries || isEmptyTable)) return;
  throw failed({ command, ...ending, output });
}

async function localBootId(): Promise<string | undefined> {
  const text = await fs.readFile('/proc/sys/kernel/random/boot_id', 'utf8').catch(() => undefined);
  return text?.trim();
}

async function headerFor(command: CommandLine): Promise<string> {
  const node = readsLocalTable(command) ? { host: os.hostname(), bootId: await localBootId() } : {};
  return `${captureHeader({ format: TABLE_FORMAT, time: new Date().toISOString(), ...node })}\n`;
}

/** Rejects when the time is up or the request is cancelled. */
function endOf(program: Program, request: CaptureRequest): Promise<Ending> {
  const { command, timeoutSeconds, signal } = request;
  const name = namePart(command[0]);
  return new Promise((resolve, reject) => {
    const cancel = (): void => reject(new InputError(say('cancelled')`The capture was cancelled.`));
    const late = say('timeout')`${name} did not finish within ${timeoutSeconds} s and was stopped.`;
    const timer = setTimeout(() => reject(new InputError(late)), timeoutSeconds * 1000).unref();
    signal?.addEventListener('abort', cancel);
    if (signal?.aborted) cancel();
    void program.ended.then((ending) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
      resolve(ending);
    });
  });
}

async function run(
  command: CommandLine,
  draft: UnfinishedFile,
  request: CaptureRequest,
): Promise<Ending> {
  const output = { fd: draft.handle.fd, file: draft.file };
  const program = await Program.start(command, { output, cwd: request.cwd });
  try {
    return await endOf(program, request);
  } finally {
    await program.stop();
  }
}

async function runScript(draft: UnfinishedFile, request: CaptureRequest): Promise<Content> {
  const { command, script = CAPTURE_SCRIPT } = request;
  const ending = await run(withScript(command, script), draft, request);
  const survey = await surveyOf(draft.file);
  return { ...survey, missing: checkScriptOutput(survey, command, ending) };
}

async function runPlain(draft: UnfinishedFile, request: CaptureRequest): Promise<Content> {
  const { command } = request;
  const header = await headerFor(command);
  await draft.handle.appendFile(header);
  const ending = await run(command, draft, request);
  const survey = await surveyOf(draft.file);
  checkPlainOutput(survey, header.length, command, ending);
  // With conntrack's own count in the file, a later cut shows.
  const count = COUNT_LINE.exec(ending.stderr)?.[0];
  if (count) await draft.handle.appendFile(`${count}\n`);
  return { ...survey, missing: [] };
}

async function fill(draft: UnfinishedFile, request: CaptureRequest): Promise<Content> {
  try {
    const content = await (takesScript(request.command) ? runScript : runPlain)(draft, request);
    // Otherwise a power cut could leave the final name on an empty file.
    await draft.handle.datasync();
    return content;
  } catch (error) {
    // Each program fails in its own way on a full disk. If that is the cause, this throws it.
    await draft.handle.appendFile(DISK_PROBE);
    throw error;
  } finally {
    await draft.handle.close();
  }
}

/**
 * The draft is the claim on its final name. So no file has that name before it is whole, even if
 * this process is killed.
 */
async function openDraft(stem: string, attempt = 1): Promise<UnfinishedFile> {
  const finalName = `${stem}${attempt > 1 ? `_${attempt}` : ''}.conntrack`;
  const file = finalName + UNFINISHED;
  try {
    const handle = await fs.open(file, 'ax', OWNER_ONLY);
    // Asked after the claim, because another capture may have just finished under this name.
    if (!lstatSync(finalName, { throwIfNoEntry: false })) return { file, handle };
    await handle.close();
    await fs.rm(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
  return openDraft(stem, attempt + 1);
}

/** Runs the command into a new file. A capture that fails leaves none. */
export async function capture(request: CaptureRequest): Promise<Capture> {
  const { command, folder, name = `capture-${timeInName(Date.now())}` } = request;
  if (!command[0]) throw new InputError(say('no-command')`The capture command is empty.`);
  let draft: UnfinishedFile | undefined;
  try {
    await fs.mkdir(folder, { recursive: true });
    draft = await openDraft(path.join(folder, name));
    const content = await fill(draft, request);
    const file = draft.file.slice(0, -UNFINISHED.length);
    await fs.rename(draft.file, file);
    return { ...content, file };
  } catch (error) {
    if (draft) await fs.rm(draft.file, { force: true }).catch(() => undefined);
    throw error instanceof InputError ? error : notWritten(folder, error);
  }
}
