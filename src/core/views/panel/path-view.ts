import type { Location } from '../../base/problem';
import type { Sentence } from '../../base/sentence';
import { locationOf, type Sighting } from '../../connections/sighting';
import type { Investigation } from '../../investigation/investigation';
import { stateName } from '../../table/entry';
import { Flag, zoneAt } from '../../table/table';
import type { Path } from '../../trace/path-end';
import { partiesOf, translationsOf, type Party, type Translation } from '../party';

export interface HopView extends Location {
  /** "node-a", "zone 3" or "node-a, zone 3". */
  place: string;
  state?: string;
  isAnswered: boolean;
  isSelected: boolean;
  translations: Translation[];
}

/** A connection from its client to its server. */
export interface PathView {
  client: Party;
  dialled: Party;
  hops: HopView[];
  server: Party;
  /** It gets no further than the hop `after`, which is -1 for the client. */
  end?: { after: number; why: Sentence };
}

/** Nodes are named where there are several, and zones where the path leaves zone 0. */
export function placesOf(hops: readonly Sighting[], { nodes }: Investigation): string[] {
  const zones = hops.map(({ snapshot, row }) => zoneAt(snapshot.dump.table, row));
  const namesZones = zones.some((zone) => zone !== 0);
  return hops.map(({ snapshot }, index) => {
    const words = [nodes.length > 1 && snapshot.node, namesZones && `zone ${zones[index]}`];
    return words.filter(Boolean).join(', ') || 'entry';
  });
}

export const isSame = (a: Sighting, b: Sighting): boolean =>
  a.snapshot === b.snapshot && a.row === b.row;

export function pathView(
  { hops, end }: Path,
  selected: Sighting,
  investigation: Investigation,
): PathView {
  const { names } = investigation;
  const places = placesOf(hops, investigation);
  const partiesAt = ({ snapshot, row }: Sighting): ReturnType<typeof partiesOf> =>
    partiesOf(snapshot.dump.table, row, names);
  const hopView = (hop: Sighting, index: number): HopView => {
    const { table } = hop.snapshot.dump;
    return {
      ...locationOf(hop),
      place: places[index],
      state: stateName(table, table.state[hop.row]),
      isAnswered: (table.flags[hop.row] & Flag.UNREPLIED) === 0,
      isSelected: isSame(hop, selected),
      translations: translationsOf(table, hop.row, names),
    };
  };
  const { client, dialled } = partiesAt(hops[0]);
  return {
    client,
    dialled,
    hops: hops.map(hopView),
    server: partiesAt(hops[hops.length - 1]).server,
    end: end && { after: end.after, why: end.sentence },
  };
}
