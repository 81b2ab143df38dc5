import type { Comparison } from '../compare/comparison';
import type { Finding } from '../findings/finding';
import type { DumpSnapshot, Investigation } from '../investigation/investigation';
import type { Table } from '../table/table';
import type { TextList } from '../table/text-list';
import type { Mask } from './masks';

/** What the fields `name`, `node`, `rules` and `finding` look at. An `Analysis` is one. */
export interface FilterContext {
  investigation?: Investigation;
  /** The snapshot that the table is of. */
  snapshot?: DumpSnapshot;
  findings?: readonly Finding[];
}

export type RowsTest = (table: Table, snapshot: DumpSnapshot | undefined) => Mask;

/** What a filter runs on: the entries of a table, or the flows of a comparison. */
export interface FilteredTable {
  context: FilterContext;
  /** Only for flows. */
  comparison?: Comparison;
  /** The texts that its codes point into. */
  texts: TextList;
  size: number;
  /** `wholeFlow`: a flow also passes by its entries in the second dump. */
  where: (test: RowsTest, wholeFlow?: boolean) => Mask;
}
