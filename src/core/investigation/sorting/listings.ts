// Of the context that was offered to a snapshot, keeps what is of its time, and notes what may not be.
import { filePart, say, type Sentence } from '../../base/sentence';
import { dateAndTime, type Stamp } from '../../base/time';
import { duration } from '../../base/words';
import type { ContextPiece, KindName, PieceOf } from '../../context/piece';
import type { RuleTable } from '../../context/rules/model';
import { leastMsApart, SAME_MOMENT_MS, type Doubt, type Doubts } from '../ownership';
import { folderOf, type Draft } from './draft';

/** Rules that are older than this say more of a node's history than of its table. */
const FAR_APART_MS = 30 * 86_400_000;
/** A recorder lists these only now and then, since they seldom change. */
const LASTING_KINDS: ReadonlySet<KindName> = new Set([
  'rules',
  'ipsets',
  'legacyTables',
  'addresses',
  'links',
  'routes',
  'routeRules',
  'qdiscs',
  'ipsecPolicies',
  'ovn',
  'zones',
]);

/** A piece, as one snapshot sees it. */
interface Listing {
  piece: ContextPiece;
  msApart?: number;
  doubt?: Doubt;
}

export interface Chosen {
  pieces: ContextPiece[];
  doubts: Doubts;
  /** The rest, each with the reason. */
  passedOver: [ContextPiece, Sentence][];
}

/** The lower, the better. */
function standing({ doubt }: Listing): number {
  if (doubt === 'stored') return 2;
  return doubt === undefined ? 0 : 1;
}

const distance = ({ msApart }: Listing): number => msApart ?? SAME_MOMENT_MS;

const shareFamily = (a: RuleTable, b: RuleTable): boolean =>
  a.families.some((family) => b.families.includes(family));

/** The two back ends of iptables can each hold a table of one name, and both run. */
const isSameTable = (a: RuleTable, b: RuleTable): boolean =>
  a.name === b.name && shareFamily(a, b) && (!a.backend || !b.backend || a.backend === b.backend);

/** Whether it shows what has become of some table of the other. */
function overlaps({ data }: PieceOf<'rules'>, other: PieceOf<'rules'>): boolean {
  const seesItGone = (own: RuleTable, table: RuleTable): boolean =>
    data.everyTable &&
    shareFamily(own, table) &&
    (own.form === 'nft') === (table.form === 'nft') &&
    (other.isStored === true || own.backend === table.backend);
  const lists = (own: RuleTable, table: RuleTable): boolean =>
    other.isStored ? own.name === table.name && shareFamily(own, table) : isSameTable(own, table);
  return other.data.tables.some((table) =>
    data.tables.some((own) => !own.partial && (lists(own, table) || seesItGone(own, table))),
  );
}

function repeats({ data }: PieceOf<'rules'>, other: PieceOf<'rules'>): boolean {
  const isListed = (table: RuleTable): boolean =>
    data.tables.some(
      (own) =>
        !own.partial &&
        own.form === table.form &&
        own.backend === table.backend &&
        isSameTable(own, table),
    );
  return other.data.tables.length > 0 && other.data.tables.every(isListed);
}

/** Listings of one moment add to each other. One of another moment gives way as a whole. */
function outweighs(winner: Listing, loser: Listing): boolean {
  const [a, b] = [winner.piece, loser.piece];
  const lead = standing(loser) - standing(winner) || distance(loser) - distance(winner);
  if (a.kind !== b.kind || lead <= 0) return false;
  const isOfOtherMoment = standing(loser) > standing(winner) || lead > SAME_MOMENT_MS;
  if (a.kind === 'rules' && b.kind === 'rules')
    return isOfOtherMoment ? overlaps(a, b) : a.file !== b.file && repeats(a, b);
  return isOfOtherMoment && loser.doubt !== 'other-node' && LASTING_KINDS.has(a.kind);
}

/** With no time of its own, a dump is taken to be as new as the newest listing that came with it. */
function newest(pieces: readonly ContextPiece[]): Stamp | undefined {
  const times = pieces.flatMap(({ savedAt, isStored }) => (isStored ? [] : (savedAt ?? [])));
  return times.sort((a, b) => a.ms - b.ms).at(-1);
}

const isOfNode = ({ kind }: ContextPiece): boolean => kind !== 'names' && kind !== 'origin';

function farApart(savedAt: Stamp, ms: number): Sentence {
  const gap = duration(Math.round(ms / 86_400_000) * 86_400);
  return say('other-time')`It is of ${dateAndTime(savedAt)}, ${gap} away from the dump.`;
}

function yieldsTo({ piece }: Listing, { doubt }: Listing): Sentence {
  const winner = filePart(piece.file, piece.line);
  return doubt === 'stored'
    ? say('stored')`It is a backup or a saved configuration, and ${winner} lists the same.`
    : say('other-time')`${winner} lists the same, and fits the dump better.`;
}

export interface Circumstances {
  time?: Stamp;
  /** Fills in the time zone and the year that the user gave. */
  resolve: (stamp: Stamp) => Stamp;
  /** What the snapshot takes from an earlier capture. */
  carried: readonly ContextPiece[];
  servesOtherNodes: (piece: ContextPiece) => boolean;
}

export function chooseListings(draft: Draft, circumstances: Circumstances): Chosen {
  const { resolve, carried, servesOtherNodes } = circumstances;
  const offered = [...carried, ...draft.pieces];
  const ofNode = offered.filter(isOfNode);
  const latest = newest(ofNode);
  const time = circumstances.time?.dateless === true ? undefined : circumstances.time;
  const hosts = new Set(ofNode.flatMap(({ host }) => host?.split('.')[0] ?? []));
  const listings = offered.map((piece): Listing => {
    const reference = time ?? (latest && resolve(latest));
    const msApart = leastMsApart(piece.savedAt && resolve(piece.savedAt), reference);
    if (piece.isStored) return { piece, msApart, doubt: 'stored' };
    if (carried.includes(piece)) return { piece, msApart, doubt: 'carried' };
    if ((msApart ?? 0) > SAME_MOMENT_MS) return { piece, msApart, doubt: 'other-time' };
    const isShared = isOfNode(piece) && (hosts.size > 1 || servesOtherNodes(piece));
    return { piece, msApart, doubt: isShared ? 'other-node' : draft.misnamed?.get(piece) };
  });

  const isFar = ({ msApart = 0 }: Listing): boolean =>
    draft.dump !== undefined && msApart > FAR_APART_MS;
  const near = listings.filter((listing) => isOfNode(listing.piece) && !isFar(listing));
  // Most snapshots have nothing to choose, and a listing that was torn apart has many pieces.
  const areAlike = near.every(
    (each) => standing(each) === standing(near[0]) && each.msApart === near[0].msApart,
  );
  const whyNot = (listing: Listing): Sentence | undefined => {
    const { piece, msApart = 0 } = listing;
    if (!isOfNode(piece)) return undefined;
    if (piece.savedAt && isFar(listing)) return farApart(piece.savedAt, msApart);
    const winner = areAlike ? undefined : near.find((other) => outweighs(other, listing));
    return winner && yieldsTo(winner, listing);
  };

  const chosen: Chosen = { pieces: [], doubts: {}, passedOver: [] };
  for (const listing of listings) {
    const { piece, doubt } = listing;
    const why = whyNot(listing);
    if (why) chosen.passedOver.push([piece, why]);
    else chosen.pieces.push(piece);
    if (!why && doubt) chosen.doubts[piece.kind] ??= doubt;
  }
  return chosen;
}

function isSameRecording(earlier: Draft, later: Draft): boolean {
  const { bootId } = earlier.origin;
  const isCapture = ({ file }: Draft): boolean => file.origin === undefined;
  return (
    bootId !== undefined &&
    bootId === later.origin.bootId &&
    isCapture(earlier) &&
    isCapture(later) &&
    folderOf(earlier.file) === folderOf(later.file)
  );
}

/** For each of a node's drafts, in their order, what it takes from the latest full capture before it. */
export function carriedPieces(drafts: readonly Draft[]): ContextPiece[][] {
  let full: { draft: Draft; pieces: ContextPiece[] } | undefined;
  return drafts.map((draft) => {
    const pieces = draft.pieces.filter(
      ({ kind, file }) => LASTING_KINDS.has(kind) && file === draft.dump?.file,
    );
    // A full capture with no rules shows that there are none.
    if (pieces.length > 0) full = { draft, pieces };
    if (!full || full.draft === draft || !isSameRecording(full.draft, draft)) return [];
    return full.pieces.filter(({ kind }) => !draft.pieces.some((own) => own.kind === kind));
  });
}
