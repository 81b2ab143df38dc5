// Gives each dump the rules, addresses, routes, sockets and counters of its own node and moment.
import { addTo } from '../../base/lists';
import { namespaceIn, sameNamespace } from '../../base/source';
import type { ContextPiece } from '../../context/piece';
import { sameHost } from '../../logs/hosts';
import type { Candidate, ReadFile } from '../inputs/read-file';
import type { Doubt } from '../ownership';
import { folderOf, originWith, tellingWords, type Draft } from './draft';
import { draftsWithNoDump } from './lone-context';
import { compareNames } from './machine-names';
import { byMoment, isEarlierStage, wordsOf } from './path-words';
import { Vocabulary } from './vocabulary';

/** How close a piece lies to a dump. Of each kind, a dump takes only the closest pieces. */
const NEARNESS = ['given', 'same-text', 'named-alike', 'same-folder', 'elsewhere'] as const;
type Nearness = (typeof NEARNESS)[number];
/** Their pieces add to each other, as sysctls do to `conntrack -S`. */
const ADDITIVE_KINDS = new Set<ContextPiece['kind']>(['counters', 'packets', 'origin']);

interface Offer {
  file: ReadFile;
  piece: ContextPiece;
  nearness: Nearness;
  drafts: readonly Draft[];
}

type Reach = Pick<Offer, 'nearness' | 'drafts'>;

const firstLine = ({ dump }: Draft): number => dump?.table.line[0] ?? 0;

const allWords = ({ words }: Draft): string[] => [...words.nodes, ...words.moments];

function indexed<Key>(
  drafts: readonly Draft[],
  keysOf: (draft: Draft) => Iterable<Key>,
): Map<Key, Draft[]> {
  const index = new Map<Key, Draft[]>();
  for (const draft of drafts) {
    for (const key of keysOf(draft)) addTo(index, key, draft);
  }
  return index;
}

/** Finds the drafts that a file may belong to, without a pass over a thousand nodes for each file. */
class DraftIndex {
  private readonly vocabulary: Vocabulary;
  private readonly byWord: ReadonlyMap<string, Draft[]>;
  private readonly byFile: ReadonlyMap<Candidate, Draft[]>;

  constructor(readonly all: readonly Draft[]) {
    this.vocabulary = new Vocabulary(tellingWords(all.map(allWords)));
    this.byWord = indexed(all, (draft) => new Set(allWords(draft)));
    this.byFile = indexed(all, ({ file }) => [file]);
  }

  inText(file: Candidate): readonly Draft[] {
    return this.byFile.get(file) ?? [];
  }

  /** Those whose node and moment its path does not speak against. */
  matching({ trail }: Candidate): readonly Draft[] {
    const named = this.vocabulary.mentionedIn(trail);
    const lists = named.map((word) => this.byWord.get(word) ?? []);
    const [shortest = this.all] = lists.sort((a, b) => a.length - b.length);
    return shortest.filter((draft) => named.every((word) => allWords(draft).includes(word)));
  }
}

/** A piece that does not say where it ran is taken to be of the dump that it came with. */
function fitsPlace({ origin, isMixed }: Draft, piece: ContextPiece, file: ReadFile): boolean {
  const { host, kind, ranIn = file.ranIn } = piece;
  if (host !== undefined && origin.host !== undefined && !sameHost(origin.host, host)) return false;
  // The namespaces of a node share its clock and its name.
  if (kind === 'origin') return true;
  return !isMixed && (ranIn === undefined || sameNamespace(namespaceIn(ranIn), origin.namespace));
}

/** The index of the first of the drafts that begins below a line, or their number. */
function firstBelow(drafts: readonly Draft[], line: number): number {
  const at = drafts.findIndex((draft) => firstLine(draft) > line);
  return at < 0 ? drafts.length : at;
}

/** A kind that a text prints once serves all of its dumps. Otherwise each goes with its neighbour. */
function draftsInText(
  piece: ContextPiece,
  ofKind: readonly ContextPiece[],
  drafts: readonly Draft[],
): readonly Draft[] {
  const [first, last] = [ofKind[0], ofKind[ofKind.length - 1]].map(({ line }) =>
    firstBelow(drafts, line),
  );
  const isMomentary = ['sockets', 'packets', 'origin'].includes(piece.kind);
  if (drafts.length < 2 || (first === last && !isMomentary)) return drafts;
  const next = firstBelow(drafts, piece.line);
  return [drafts[first === 0 ? Math.min(next, drafts.length - 1) : next - 1]];
}

function offersInText(
  file: ReadFile,
  pieces: readonly ContextPiece[],
  own: readonly Draft[],
): Offer[] {
  const byKind = new Map<string, ContextPiece[]>();
  for (const piece of pieces) addTo(byKind, piece.kind, piece);
  return pieces.map((piece) => {
    const fitting = own.filter((draft) => fitsPlace(draft, piece, file));
    const drafts = draftsInText(piece, byKind.get(piece.kind) ?? [piece], fitting);
    return { file, piece, nearness: 'same-text', drafts };
  });
}

/** What the name of a file, and the host in its prompt, say beside those of a dump. */
function namesCompared(
  { file, piece }: Pick<Offer, 'file' | 'piece'>,
  draft: Draft,
): ReturnType<typeof compareNames> {
  const { host } = draft.origin;
  if (file === draft.file || (piece.host && host)) return undefined;
  const own = [...file.trail.slice(-1), ...(piece.host ? [piece.host] : [])];
  return compareNames(own, [...draft.file.trail, ...(host ? [host] : [])]);
}

const isEditedBefore = (piece: ContextPiece, draft: Draft): boolean =>
  piece.kind === 'rules' && (piece.data.editedAt ?? Infinity) < firstLine(draft);

/** By its file's name or, in the dump's own text, by what was typed between the two. */
function doubtOf(offer: Offer, draft: Draft): Doubt | undefined {
  if (offer.file === draft.file)
    return isEditedBefore(offer.piece, draft) ? 'other-time' : undefined;
  if (namesCompared(offer, draft)) return 'other-node';
  const { moments } = wordsOf(offer.file.trail.slice(-1));
  return isEarlierStage(moments, draft.words.moments) ? 'other-time' : undefined;
}

/** A folder that is named for something which no dump is, such as `client/`, is another node's. */
function withoutOtherNodes(file: ReadFile, drafts: readonly Draft[]): Draft[] {
  const words = new Set(wordsOf(file.trail.slice(0, -1)).nodes);
  const vocabulary = new Vocabulary(words);
  return drafts.filter(
    (draft) => new Set(vocabulary.mentionedIn(draft.file.trail)).size === words.size,
  );
}

function reachOf(file: ReadFile, index: DraftIndex): Reach {
  const matching = index.matching(file);
  if (!file.found && file.role)
    return { nearness: 'given', drafts: matching.length > 0 ? matching : index.all };

  const beside = matching.filter((draft) => folderOf(draft.file) === folderOf(file));
  if (beside.length === 0)
    return { nearness: 'elsewhere', drafts: withoutOtherNodes(file, matching) };
  const dumpWords = new Vocabulary(wordsOf(beside[0].file.trail.slice(-1)).nodes);
  const isNamedAlike = dumpWords.mentionedIn(file.trail.slice(-1)).length > 0;
  return { nearness: isNamedAlike ? 'named-alike' : 'same-folder', drafts: beside };
}

/** One `date` cannot be the time of two dumps, or of a dump that is named for another moment. */
function canDate(file: ReadFile, { nearness, drafts }: Reach): boolean {
  if (drafts.length !== 1) return false;
  return (
    nearness !== 'elsewhere' || byMoment(wordsOf(file.trail).moments, drafts[0].words.moments) === 0
  );
}

function offersOf(file: ReadFile, index: DraftIndex): Offer[] {
  const pieces = file.content?.pieces.filter(({ kind }) => kind !== 'names') ?? [];
  if (pieces.length === 0) return [];
  const own = index.inText(file);
  if (own.length > 0) return offersInText(file, pieces, own);

  const reach = reachOf(file, index);
  return pieces.map((piece) => {
    const isDate = piece.kind === 'origin' && piece.data.time !== undefined;
    const drafts = isDate && !canDate(file, reach) ? [] : reach.drafts;
    // The user's word outweighs a name.
    const isNamedOtherwise = (draft: Draft): boolean =>
      reach.nearness !== 'given' && namesCompared({ file, piece }, draft) === 'other';
    const fitting = drafts.filter(
      (draft) => fitsPlace(draft, piece, file) && !isNamedOtherwise(draft),
    );
    return { file, piece, nearness: reach.nearness, drafts: fitting };
  });
}

function closest(offers: readonly Offer[]): Offer[] {
  const rank = ({ nearness }: Offer): number => NEARNESS.indexOf(nearness);
  const best = new Map<string, number>();
  // However near a stored file lies, it keeps no listing away.
  for (const offer of offers.filter(({ piece }) => !piece.isStored)) {
    const { kind } = offer.piece;
    best.set(kind, Math.min(rank(offer), best.get(kind) ?? Infinity));
  }
  return offers
    .toSorted((a, b) => rank(a) - rank(b))
    .filter(
      (offer) =>
        ADDITIVE_KINDS.has(offer.piece.kind) ||
        rank(offer) <= (best.get(offer.piece.kind) ?? Infinity),
    );
}

/** A `date` that lies with cluster objects, and with no dump, says when those were saved. */
function withoutClusterDates(files: readonly ReadFile[], drafts: readonly Draft[]): ReadFile[] {
  const kindsOf = ({ content }: ReadFile): string[] =>
    content?.pieces.map(({ kind }) => kind) ?? [];
  const clusterFolders = new Set(
    files.filter((file) => kindsOf(file).includes('names')).map(folderOf),
  );
  for (const { file } of drafts) clusterFolders.delete(folderOf(file));
  const isNodeContext = (kind: string): boolean => kind !== 'origin' && kind !== 'names';
  return files.filter(
    (file) => !clusterFolders.has(folderOf(file)) || kindsOf(file).some(isNodeContext),
  );
}

export function withNodeContext(drafts: readonly Draft[], files: readonly ReadFile[]): Draft[] {
  const index = new DraftIndex(drafts);
  const offered = new Map(drafts.map((draft): [Draft, Offer[]] => [draft, []]));
  for (const offer of withoutClusterDates(files, drafts).flatMap((file) => offersOf(file, index))) {
    for (const draft of offer.drafts) offered.get(draft)?.push(offer);
  }
  const served = [...offered].map(([draft, offers]): Draft => {
    const taken = closest(offers);
    const pieces = taken.map(({ piece }) => piece);
    const misnamed = new Map<ContextPiece, Doubt>();
    for (const offer of taken) {
      const doubt = doubtOf(offer, draft);
      if (doubt) misnamed.set(offer.piece, doubt);
    }
    return { ...draft, pieces, misnamed, origin: originWith(draft.origin, pieces) };
  });
  const taken = new Set(served.flatMap(({ pieces }) => pieces));
  return [...served, ...draftsWithNoDump(files, taken, drafts)];
}
