import { sameHost } from '../../logs/hosts';
import type { Log } from '../../logs/log-reader';
import { logInProse } from '../../logs/prose';
import type { ReadFile } from '../inputs/read-file';
import type { Draft } from './draft';
import { compareNames } from './machine-names';
import type { NodeDrafts } from './nodes';
import { byMoment, wordsOf } from './path-words';
import { Vocabulary } from './vocabulary';

/** A log, with what its path says of its node. */
export interface PlacedLog {
  log: Log;
  file: ReadFile;
  /** Those that name one of the nodes. */
  words: string[];
}

/** What the user gave as a log is meant for the dumps, whatever it is called. */
const isPlacedByPath = ({ found, role }: ReadFile): boolean => found || !role;

function byTimeOfFile({ file: a }: PlacedLog, { file: b }: PlacedLog): number {
  if (a.origin?.time && b.origin?.time) return a.origin.time.ms - b.origin.time.ms;
  return byMoment(wordsOf(a.trail).moments, wordsOf(b.trail).moments);
}

/** Lists of zones have no times. Only their order, node by node, says who followed whom. */
function withListsInOrder(logs: readonly PlacedLog[]): PlacedLog[] {
  const lists = logs.filter(({ log }) => log.listing).sort(byTimeOfFile);
  const nodeOf = ({ log, words }: PlacedLog): string => [...log.hosts, ...words].join();
  const nodes = lists.map(nodeOf);
  let next = 0;
  return logs.map((placed) => {
    if (!placed.log.listing) return placed;
    const list = lists[next++];
    return { ...list, log: { ...list.log, series: nodes.indexOf(nodeOf(list)) } };
  });
}

/** `withProse`: a pasted session holds its commands between its dumps. */
export function placeLogs(
  files: readonly ReadFile[],
  nodes: readonly NodeDrafts[],
  withProse: boolean,
): PlacedLog[] {
  const nodeWords = new Vocabulary(nodes.flatMap(({ words }) => words));
  const placed = (file: ReadFile, log: Log): PlacedLog => ({
    log,
    file,
    words: isPlacedByPath(file) ? nodeWords.mentionedIn(file.trail) : [],
  });
  const logs = files.flatMap((file) => (file.content?.log ? placed(file, file.content.log) : []));
  const readAsLogs = new Set(logs.map(({ log }) => log.file));
  const inProse = files.flatMap((file) => {
    const reading = file.content?.reading;
    if (!withProse || !reading || readAsLogs.has(reading.file)) return [];
    return logInProse(reading).map((log) => placed(file, log));
  });
  const isOfSomeNode = (log: PlacedLog): boolean =>
    nodes.length === 0 ||
    !nodes.every(({ drafts }) => drafts.every((draft) => liesApart(log, draft)));
  return withListsInOrder([...logs, ...inProse].filter(isOfSomeNode));
}

/** `node2/messages` beside `node1/conntrack.txt`, though nothing else of node2 was collected. */
function liesApart({ file, log }: PlacedLog, { file: dump, origin }: Draft): boolean {
  if (!isPlacedByPath(file) || file === dump) return false;
  if (origin.host && log.hosts.some((host) => sameHost(host, origin.host ?? ''))) return false;
  const dumpNames = [...dump.trail, ...(origin.host ? [origin.host] : [])];
  if (compareNames(file.trail, dumpNames) === 'other') return true;
  // A folder that bears the name of its log's host shows that the folders beside it are hosts too.
  const depth = file.trail.findIndex((name, at) => name !== dump.trail[at]);
  const [own, other] = [file, dump].map(({ trail }) => trail.slice(0, -1).at(depth));
  if (depth < 0 || !own || !other || !log.hosts.some((host) => sameHost(host, own))) return false;
  return (
    compareNames([own], [other]) !== undefined && !log.hosts.some((host) => sameHost(host, other))
  );
}

/** A log that lies among one node's files says nothing of another's table. */
export function logsOf({ words: own }: NodeDrafts, logs: readonly PlacedLog[]): Log[] {
  return logs
    .filter(({ words }) => words.every((word) => own.includes(word)))
    .map(({ log }) => log);
}
