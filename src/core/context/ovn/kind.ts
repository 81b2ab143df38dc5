import { anyForm, type ContextKind } from '../kind';
import { anonymizeListing } from './anonymize';
import type { OvnListing } from './model';
import { dumpedTables, listedRows } from './printed-tables';
import { listedBalancers, listedNat, otherForms, shown } from './summaries';

/** A database's own file has lines of any length, and so a reader of its own: `DatabaseReader`. */
export const ovn: ContextKind<OvnListing> = {
  title: "OVN's database",
  ...anyForm([listedRows, dumpedTables, shown, listedBalancers, listedNat, otherForms]),
  anonymize: anonymizeListing,
};
