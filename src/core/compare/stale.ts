import { backendAt, dialledAt } from '../connections/ends';
import type { Context } from '../context/context';
import { explainerOf } from '../explain/explainer';
import type { RowTest } from '../table/groups';
import type { Table } from '../table/table';
import type { Comparison } from './comparison';

function hasLeftService({ names }: Context, table: Table, row: number): boolean {
  const { protocol, address, port } = dialledAt(table, row);
  const match = typeof port === 'number' ? names.serviceAt(protocol, address, port) : undefined;
  if (!match || !names.backendsOf(match.service.name)) return false;
  return names.backendsAt(backendAt(table, row).address).length === 0;
}

/** Tests a row of the first dump: would the rules or the Service no longer give its NAT? */
export function staleTest({ snapshots }: Comparison): RowTest {
  const { dump } = snapshots.before;
  const { context } = snapshots.after;
  const underNewRules = explainerOf({ dump, context });
  return (row) =>
    underNewRules.mismatch(row) !== undefined || hasLeftService(context, dump.table, row);
}
