import { filterText } from '../../base/condition';
import { hasCause } from '../../compare/outcome';
import { seriesOf } from '../../compare/series';
import { flaggedIn } from '../../compare/verdicts/verdicts';
import type { Entries } from '../../connections/sighting';
import type { Finding } from '../../findings/finding';
import type { Investigation } from '../../investigation/investigation';
import { snapshotViews } from './snapshot-view';

/** A way to list some of a finding's entries. */
export interface FindingListing {
  /** The snapshot that holds them, or the two that show what became of them. */
  keys: string[];
  filter: string;
  count: number;
  /** "on node-a", where a finding has several listings. */
  where?: string;
}

/** The node at fault first, and then those with more of the entries. */
export function entriesInOrder({ entries, node }: Finding): Entries[] {
  const isAtFault = ({ snapshot }: Entries): number => Number(snapshot.node === node);
  return entries.toSorted((a, b) => isAtFault(b) - isAtFault(a) || b.rows.length - a.rows.length);
}

/** The entries that a flush hit look healthy in their own dump. The step from it shows the harm. */
function keysFor({ snapshot }: Entries, finding: Finding, investigation: Investigation): string[] {
  const node = investigation.nodes.find(({ name }) => name === snapshot.node);
  if (finding.code !== 'flush' || !node) return [snapshot.key];
  const step = seriesOf(investigation, node).steps.find(
    (each) => each.snapshots.before === snapshot && hasCause(each) && flaggedIn(each.counts) > 0,
  );
  const isBefore = step !== undefined && finding.entries[0].snapshot === snapshot;
  return isBefore ? [snapshot.key, step.snapshots.after.key] : [snapshot.key];
}

function momentOf({ key, node }: Entries['snapshot'], { nodes }: Investigation): string {
  const views = nodes.filter(({ name }) => name === node).flatMap(snapshotViews);
  const [{ moment }] = views.filter((view) => view.key === key);
  return nodes.length > 1 ? `${node}, ${moment}` : moment;
}

export function listingsOf(finding: Finding, investigation: Investigation): FindingListing[] {
  const entries = entriesInOrder(finding);
  const nodes = new Set(entries.map(({ snapshot }) => snapshot.node));
  const whereIs = ({ snapshot }: Entries): string =>
    nodes.size === entries.length
      ? `on ${snapshot.node}`
      : `(${momentOf(snapshot, investigation)})`;
  const listings = entries.map((own) => {
    const keys = keysFor(own, finding, investigation);
    const where = entries.length > 1 && keys.length === 1 ? whereIs(own) : undefined;
    return { keys, filter: filterText(finding.filter), count: own.rows.length, where };
  });
  return listings.sort((a, b) => b.keys.length - a.keys.length);
}
