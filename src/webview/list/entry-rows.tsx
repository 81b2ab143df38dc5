import type { VNode } from 'preact';
import type { EntryColumn, EntryRow, ShownNat } from '../../core';
import { Icon } from '../controls/icon';
import { BriefParty, partyText, translationsText } from '../controls/party';
import { usePanel } from '../panel-context';
import { rowId, type ItemProps } from './virtual-list';

const COLUMNS: readonly { column: EntryColumn; title: string }[] = [
  { column: 'line', title: 'Line' },
  { column: 'protocol', title: 'Proto' },
  { column: 'zone', title: 'Zone' },
  { column: 'state', title: 'State' },
  { column: 'source', title: 'Source' },
  { column: 'destination', title: 'Destination' },
  { column: 'translation', title: 'NAT' },
  { column: 'timeout', title: 'Timeout' },
];

/** ARIA counts rows from 1, and the header is the first. */
const FIRST_ENTRY_ROW = 2;

export function EntryHeader(): VNode {
  const { view, narrow } = usePanel();
  const { sort = 'line', descending } = view.query;
  const direction = descending ? 'descending' : 'ascending';
  return (
    <div class="row entry heading" role="row" aria-rowindex={1}>
      {COLUMNS.map(({ column, title }) => (
        <span
          key={column}
          class={column}
          role="columnheader"
          aria-sort={column === sort ? direction : undefined}
        >
          <button
            type="button"
            onClick={() => narrow({ sort: column, descending: column === sort && !descending })}
          >
            {title}
            {column === sort && <Icon name={descending ? 'arrow-small-down' : 'arrow-small-up'} />}
          </button>
        </span>
      ))}
    </div>
  );
}

/** Where there is no state, as with UDP, there is room for the word. */
function Unreplied({ row }: { row: EntryRow }): VNode {
  if (!row.state) return <span class="muted">unreplied</span>;
  return (
    <strong class="changed" role="img" aria-label="unreplied" title="No reply was seen">
      {' !'}
    </strong>
  );
}

function textOf(row: EntryRow, column: EntryColumn): string {
  if (column === 'source' || column === 'destination') return partyText(row[column]);
  return column === 'translation' ? translationsText(row.translations) : row[column];
}

/** A second translation is spelled out only in a wide list. */
function Nat({ translations }: { translations: readonly ShownNat[] }): VNode | null {
  if (translations.length === 0) return null;
  const [{ kind, to }, ...more] = translations;
  return (
    <>
      <span class="muted">{kind}&nbsp;</span>
      <BriefParty party={to} />
      {more.length > 0 && <span class="more muted">&nbsp;+{more[0].kind}&nbsp;</span>}
      {more.length > 0 && <BriefParty party={more[0].to} />}
    </>
  );
}

function Cell({ row, column }: { row: EntryRow; column: EntryColumn }): VNode {
  if (column === 'source' || column === 'destination') return <BriefParty party={row[column]} />;
  if (column === 'translation') return <Nat translations={row.translations} />;
  return (
    <>
      {column === 'line' && row.isFlagged && (
        <span class="changed flag" role="img" aria-label="In a warning">
          <Icon name="warning" />
        </span>
      )}
      {column === 'state' && !row.state && <span class="stateless">{row.protocol} </span>}
      <span class="value">{row[column]}</span>
      {column === 'state' && row.unreplied && <Unreplied row={row} />}
    </>
  );
}

export function EntryItem({ index, row, selected, onClick, onOpen }: ItemProps<EntryRow>): VNode {
  return (
    <div
      id={rowId(index)}
      class="row entry"
      role="row"
      aria-rowindex={index + FIRST_ENTRY_ROW}
      aria-selected={selected}
      onClick={onClick}
      onDblClick={onOpen}
    >
      {COLUMNS.map(({ column }) => (
        <span key={column} class={column} role="gridcell" title={row && textOf(row, column)}>
          {row && <Cell row={row} column={column} />}
        </span>
      ))}
    </div>
  );
}
