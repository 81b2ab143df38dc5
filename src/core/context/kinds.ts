import { counters } from './counters/kind';
import { emptyListings } from './empty-listings';
import type { ContextKind } from './kind';
import { maskNamespace, type Masks } from './masks';
import { names } from './names/kind';
import { addresses, links } from './network/addresses';
import { ipsecPolicies } from './network/ipsec';
import { neighbours } from './network/neighbours';
import { qdiscs } from './network/qdiscs';
import { routeRules } from './network/route-rules';
import { routes } from './network/routes';
import { origin } from './origin';
import { ovn } from './ovn/kind';
import { zoneLimits, zones } from './ovn/zones';
import { packets } from './packets/kind';
import type { ContextData, ContextPiece, KindName, PieceOf } from './piece';
import { ipsets } from './rules/ipsets/kind';
import { legacyTables } from './rules/legacy-tables';
import { rules } from './rules/kind';
import { queues } from './rules/queues';
import { sockets } from './sockets/kind';

/** Where two kinds know a line, the earlier one gets it. */
export const KINDS: { [Kind in KindName]: ContextKind<ContextData[Kind]> } = {
  rules,
  legacyTables,
  queues,
  links,
  addresses,
  neighbours,
  routes,
  routeRules,
  qdiscs,
  ipsecPolicies,
  sockets,
  counters,
  packets,
  names,
  ipsets,
  ovn,
  zones,
  zoneLimits,
  origin,
  emptyListings,
};

export const KIND_NAMES = Object.keys(KINDS) as KindName[];

function anonymizedData<Kind extends KindName>(
  { kind, data }: PieceOf<Kind>,
  masks: Masks,
): ContextData[Kind] {
  return KINDS[kind].anonymize(data, masks);
}

export function anonymizePiece(piece: ContextPiece, masks: Masks): ContextPiece {
  const file = masks.file(piece.file);
  const host = piece.host && masks.host(piece.host);
  const ranIn = typeof piece.ranIn === 'object' ? maskNamespace(piece.ranIn, masks) : piece.ranIn;
  const data = anonymizedData<KindName>(piece, masks);
  return { ...piece, file, host, ranIn, data } as ContextPiece;
}
