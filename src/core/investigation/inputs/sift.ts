// Of what was read, keeps what was asked for and can be believed.
import { InputError, isLostFile, reasonFrom, type Problem } from '../../base/problem';
import { filePart, joined, namePart, say, type Sentence } from '../../base/sentence';
import type { FolderSummary } from '../investigation';
import type { Request } from '../request';
import type { Selection } from '../selection';
import { fileReader, type FileContent } from './file-reader';
import { isWanted, nameOf, type Loaded, type ReadFile } from './read-file';
import { refusalProblem } from './records';

/** A dump has an entry on at least one line in this many, wrapped and commented as it may be. */
const LINES_PER_ENTRY = 20;
const NOTES = /\.(?:md|html?|eml)$/i;
const PROC_COPY = /^[ni][fp]_conntrack$/;
const MOST_NAMESPACES = 8;

const ONLY_QUOTES = say(
  'quotes-entries',
)`It only quotes some entries, and there are whole dumps beside it.`;
const SECOND_COPY = say('repeated')`It is a second copy of the table that conntrack -L listed.`;
const NO_CONTEXT = say(
  'no-context',
)`no rules, addresses, routes, names, sockets or counters found.`;
const NO_FOLDER = say(
  'no-folder',
)`A namespace can be chosen only in a folder, such as a sosreport.`;
const NOTHING_READ = say('nothing-read')`no entries, log lines or context found.`;
const NOT_ASKED_FOR = say('not-asked-for')`It is not of the kind that its folder was given for.`;

function quotesEntries(file: ReadFile): boolean {
  const { reading, pieces = [] } = file.content ?? {};
  if (!reading || file.role || !file.found || pieces.length > 0) return false;
  const isSparse = reading.table.size > 0 && reading.table.size * LINES_PER_ENTRY < reading.lines;
  return isSparse || NOTES.test(nameOf(file));
}

/** AKS's collector saves both `conntrack -L` and /proc/net. */
function isSecondCopy(file: ReadFile, dumps: readonly ReadFile[]): boolean {
  const procAt = file.trail.lastIndexOf('proc');
  if (file.role || procAt < 0 || !PROC_COPY.test(nameOf(file))) return false;
  const root = file.trail.slice(0, procAt);
  return dumps.some(
    (other) =>
      !PROC_COPY.test(nameOf(other)) && root.every((name, depth) => other.trail[depth] === name),
  );
}

function wantedPart(file: ReadFile): ReadFile {
  if (!file.content || file.content.journal) return file;
  const takesTable = file.role !== 'context' && isWanted('dump', file);
  const namesZones = file.content.log?.listing !== undefined && isWanted('context', file);
  const content = {
    ...file.content,
    reading: takesTable ? file.content.reading : undefined,
    log: isWanted('log', file) || namesZones ? file.content.log : undefined,
    pieces: isWanted('context', file) ? file.content.pieces : [],
  };
  if (content.reading ?? content.log ?? content.pieces.length > 0) return { ...file, content };
  if (file.found)
    return { ...file, content: undefined, unused: file.role ? NO_CONTEXT : NOT_ASKED_FOR };
  return {
    ...file,
    content: undefined,
    refusal: file.content.problems.map(reasonFrom).at(0) ?? NO_CONTEXT,
  };
}

/** With no dump at all, events are the only sight of the connections. */
function withEventsAsTable(file: ReadFile): ReadFile {
  const { content, role } = file;
  if (role || !content?.log?.rows.table.size) return file;
  return { ...file, content: { ...content, reading: { ...content.log.rows, problems: [] } } };
}

/** A table is empty just after a flush, and the user chose this file to compare. */
function withEmptyTable(file: ReadFile): ReadFile {
  if (!file.isEmpty || file.found) return file;
  return { ...file, content: fileReader(file.source, 'dump').end(), unused: undefined };
}

export function sift(read: readonly ReadFile[], { texts }: Selection): ReadFile[] {
  const files = (texts === 'sides' ? read.map(withEmptyTable) : read).map(wantedPart);
  const hasTable = files.some(({ content }) => content?.reading);
  if (!hasTable && texts !== 'sides') return files.map(withEventsAsTable);

  const dumps = files.filter((file) => file.content?.reading?.table.size && !quotesEntries(file));
  const whyUnused = (file: ReadFile): Sentence | undefined => {
    if (dumps.length > 0 && quotesEntries(file)) return ONLY_QUOTES;
    return isSecondCopy(file, dumps) ? SECOND_COPY : undefined;
  };
  return files.map((file) => {
    const unused = whyUnused(file);
    return unused ? { ...file, content: undefined, unused } : file;
  });
}

function noDumpIn({ namespaces }: FolderSummary, namespace: string | undefined): Sentence {
  const which = namespace ? [' of the namespace ', namePart(namespace)] : [];
  const names = joined('namespaces', namespaces.slice(0, MOST_NAMESPACES).map(namePart), ', ');
  const more = namespaces.length > MOST_NAMESPACES ? ' and others' : '';
  const hint =
    namespaces.length > 0
      ? say('namespaces')`It has dumps of the namespaces ${names}${more} (--namespace).`
      : 'It may still serve as a log.';
  return say('no-dump')`no conntrack dump${which} found in this folder. ${hint}`;
}

function folderFault(
  folder: FolderSummary,
  files: readonly ReadFile[],
  request: Request,
): Sentence | undefined {
  const { role } = request.inputs[folder.input];
  const contents = files.flatMap(({ input, content }) =>
    input === folder.input ? (content ?? []) : [],
  );
  if (role === 'dump' && !contents.some(({ reading }) => reading))
    return noDumpIn(folder, request.settings.namespace);
  if (role === undefined) return contents.some(saysSomething) ? undefined : NOTHING_READ;
  if (contents.length > 0) return undefined;
  return role === 'log' ? say('no-logs')`no logs found in this folder.` : NO_CONTEXT;
}

function saysSomething({ reading, log, journal, pieces }: FileContent): boolean {
  return (reading ?? log ?? journal) !== undefined || pieces.some(({ kind }) => kind !== 'origin');
}

/** What the folder lacks may lie in a file that could not be read. */
function withCause(fault: Sentence, folder: FolderSummary, problems: readonly Problem[]): Sentence {
  const own = problems.filter(({ file }) => `${file}/`.startsWith(`${folder.name}/`));
  const cause = own.find(isLostFile) ?? own.at(0);
  return cause ? say(fault.code)`${fault} ${filePart(cause.file)}: ${cause}` : fault;
}

/** What the user named must be of use. What merely lies in a folder never stops the rest. */
export function refuseUnfitInputs(
  files: readonly ReadFile[],
  { folders, problems, request }: Loaded,
): void {
  if (request.settings.namespace && folders.length === 0) throw new InputError(NO_FOLDER);
  const refused = files.find(({ refusal, found }) => refusal && !found);
  if (refused?.refusal) throw new InputError(refused.refusal, refused.source.name);
  for (const folder of folders) {
    const fault = folderFault(folder, files, request);
    if (!fault) continue;
    const causes = [...problems, ...files.flatMap(refusalProblem)];
    throw new InputError(withCause(fault, folder, causes), folder.name);
  }
  const isEmpty = !files.some(({ content }) => content && saysSomething(content));
  if (isEmpty) throw new InputError(NOTHING_READ, files.at(0)?.source.name);
}
