import { addTo, remembered } from '../base/lists';
import { isIpv6, type Table } from './table';
import { addressCode, type Texts } from './values';

/** Which entries a flush removes. A field left out matches everything. Addresses are canonical. */
export interface Scope {
  zone?: number;
  protocol?: number;
  family?: 4 | 6;
  src?: string;
  dst?: string;
  sport?: number;
  dport?: number;
  replySrc?: string;
  replyDst?: string;
  replySport?: number;
  replyDport?: number;
  /** In any position. */
  address?: string;
  /** Only some of the matching entries, and the evidence does not say which. */
  partial?: true;
}

export const SCOPE_ADDRESSES = ['dst', 'src', 'replySrc', 'replyDst', 'address'] as const;

const definedFields = (scope: Scope): [string, unknown][] =>
  Object.entries(scope).filter(([, value]) => value !== undefined);

export const scopeKey = (scope: Scope): string =>
  definedFields(scope)
    .map((field) => field.join('='))
    .sort()
    .join(' ');

/** True when nothing but the zone narrows it. */
export const isWhole = (scope: Scope): boolean =>
  definedFields(scope).every(([name]) => name === 'zone');

interface FixedColumn {
  column: Int32Array;
  value: number;
}

/** The columns that a scope fixes, each with its code. `address` and `family` fix none. */
function scopeColumns(
  scope: Scope,
  { zone, protocol, original, reply }: Table,
  texts: Texts,
): FixedColumn[] {
  const columns = {
    zone,
    dst: original.dst,
    src: original.src,
    replySrc: reply.src,
    replyDst: reply.dst,
    sport: original.sport,
    dport: original.dport,
    replySport: reply.sport,
    replyDport: reply.dport,
    protocol,
  };
  return Object.entries(columns).flatMap(([name, column]) => {
    const value = scope[name as keyof typeof columns];
    if (value === undefined) return [];
    return { column, value: typeof value === 'string' ? addressCode(value, texts) : value };
  });
}

const addressColumns = ({ original, reply }: Table): Int32Array[] => [
  original.src,
  original.dst,
  reply.src,
  reply.dst,
];

/** Finds those of some rows that a scope covers. A log can have as many scopes as the table has rows. */
export function scopeSearch(
  table: Table,
  rows: readonly number[],
  texts: Texts,
): (scope: Scope) => number[] {
  const indexes = new Map<Int32Array, Map<number, number[]>>();
  const rowsWith = ({ column, value }: FixedColumn): readonly number[] => {
    const index = remembered(indexes, column, () => {
      const byValue = new Map<number, number[]>();
      for (const row of rows) addTo(byValue, column[row], row);
      return byValue;
    });
    return index.get(value) ?? [];
  };
  const rowsOf = (address: string): number[] => {
    const value = addressCode(address, texts);
    const found = addressColumns(table).flatMap((column) => rowsWith({ column, value }));
    return [...new Set(found)].sort((a, b) => a - b);
  };
  return (scope) => {
    if (rows.length === 0) return [];
    const anywhere = scope.address === undefined ? rows : rowsOf(scope.address);
    const choices = [anywhere, ...scopeColumns(scope, table, texts).map(rowsWith)];
    const [fewest] = choices.sort((a, b) => a.length - b.length);
    return fewest.filter(scopeTest(scope, table, texts));
  };
}

export function scopeTest(scope: Scope, table: Table, texts: Texts): (row: number) => boolean {
  const fixed = scopeColumns(scope, table, texts);
  const anywhere = scope.address === undefined ? undefined : addressCode(scope.address, texts);
  const addresses = addressColumns(table);
  return (row) => {
    for (const { column, value } of fixed) if (column[row] !== value) return false;
    return (
      (anywhere === undefined || addresses.some((column) => column[row] === anywhere)) &&
      (scope.family === undefined || isIpv6(table, row) === (scope.family === 6))
    );
  };
}
