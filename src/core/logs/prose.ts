import type { Reading } from '../dump/dump-reader';
import { openEnvelope } from './envelope';
import type { Elsewhere, Mention } from './flush';
import { KEYWORDS } from './formats/meaning';
import { readLog, type Log } from './log-reader';
import { MentionReader } from './mentions';
import { RecordFinder } from './records';
import { OwnerReader } from './zone-owners';

type Place = Elsewhere | undefined;

const samePlace = (a: Place, b: Place): boolean => a?.kind === b?.kind && a?.name === b?.name;

/** A session shows where its dumps were taken, and a command in that very place is about them. */
function relativeToDumps(mention: Mention, listedIn: readonly Place[]): Mention {
  const isThere = (place: Place): boolean => samePlace(place, mention.elsewhere);
  if (!listedIn.some(isThere)) return mention;
  // Tables of several namespaces are so many nodes, and each of those judges for itself.
  const isOfOneOfSeveral = !listedIn.every(isThere) && mention.elsewhere?.kind !== 'host';
  return isOfOneOfSeveral ? mention : { ...mention, elsewhere: undefined, isAtDumps: true };
}

/** The text around the dumps of a pasted session, as a log. */
export function logInProse({ file, prose, lines }: Reading): Log[] {
  const reader = new MentionReader();
  const owners = new OwnerReader();
  const finder = new RecordFinder(undefined);
  const hosts = new Set<string>();
  for (const [index, { line, text }] of prose.entries()) {
    finder.note(text);
    if (text.search(KEYWORDS) < 0) continue;
    const envelope = openEnvelope(text.replaceAll('\u00a0', ' '));
    if (envelope.host) hosts.add(envelope.host);
    if (!finder.isRecord(envelope)) continue;
    const isRename = owners.readMessage(envelope.message, line);
    if (!isRename) reader.read(envelope, line, prose[index - 1]?.text ?? '');
  }
  const mentions = reader.mentions
    // Talk of flushing is what such a text is about, so hints do not count.
    .filter(({ strength }) => strength !== 'possible')
    .map((mention) => relativeToDumps(mention, reader.listedIn));
  if (mentions.length === 0) return [];
  return [{ ...readLog(file, '\n'), lines, mentions, hosts: [...hosts].sort() }];
}
