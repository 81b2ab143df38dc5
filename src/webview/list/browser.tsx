import type { VNode } from 'preact';
import type { Shown, Verdict } from '../../core';
import type { Query } from '../../protocol/saved-state';
import { classes } from '../controls/classes';
import { counted, digits, entries } from '../controls/numbers';
import { Action, Button } from '../controls/toolkit';
import { verdictName } from '../controls/verdict';
import { DetailPane } from '../detail/detail-pane';
import { FilterBox } from '../filter/filter-box';
import { host } from '../host';
import { usePanel } from '../panel-context';
import { RowList } from './row-list';
import { useCursor } from './use-cursor';
import { useDetail } from './use-detail';
import { useRows, type FetchedList, type Rows } from './use-rows';
import { VerdictToggles } from './verdict-toggles';

/** The count of an earlier filter must not pass for that of a mistaken one. */
function describeMatches({ list, mistake }: Rows): string {
  if (mistake) return 'not applied';
  if (!list) return '';
  if (!list.byVerdict) return entries(list.matches);
  const matching = Object.values(list.byVerdict).reduce((sum, count) => sum + count, 0);
  const hidden = list.query.filter ? matching - list.matches : 0;
  const flows = counted(list.matches, 'flow');
  return hidden > 0 ? `${flows}, ${digits(hidden)} hidden` : flows;
}

function FoldAll(): VNode {
  const { view, narrow } = usePanel();
  const { open } = view.query.folding;
  return (
    <Action
      icon={open ? 'collapse-all' : 'expand-all'}
      label={open ? 'Collapse All' : 'Expand All'}
      onClick={() => narrow({ folding: { open: !open, toggled: [] } })}
    />
  );
}

function whatHides({ replySource, flush }: Query): string {
  if (replySource) return '"Reply source changed" hides';
  return flush === undefined ? 'The verdict toggles hide' : 'The choice of one flush hides';
}

/** Says why nothing is listed. Where a toggle hides what matches, it offers to show that. */
function EmptyList({ list }: { list: FetchedList }): VNode {
  const { narrow } = usePanel();
  const { query, byVerdict = {} } = list;
  const hidden = (Object.entries(byVerdict) as [Verdict, number][]).filter(([, count]) => count);
  if (hidden.length === 0) {
    const reason = query.filter ? 'Nothing matches the filter.' : 'There are no entries.';
    return <p class="list empty muted">{reason}</p>;
  }
  const total = hidden.reduce((sum, [, count]) => sum + count, 0);
  const shares = hidden.map(([verdict, count]) => `${verdictName(verdict)} ${digits(count)}`);
  const showThem = (): void => {
    const verdicts = new Set([...query.verdicts, ...hidden.map(([verdict]) => verdict)]);
    narrow({ verdicts: [...verdicts], replySource: false, flush: undefined });
  };
  return (
    <div class="list empty">
      <p>
        {whatHides(query)} {counted(total, query.filter ? 'matching flow' : 'flow')}:{' '}
        {shares.join(', ')}.
      </p>
      <Button onClick={showThem}>Show Them</Button>
    </div>
  );
}

/** The toolbar, the list and the detail pane of every kind of panel. */
export function Browser({ shown }: { shown: Shown }): VNode {
  const { state, view, change } = usePanel();
  const isTree = shown.kind === 'compare';
  const rows = useRows(view.query, state.generation, String(shown.keys));
  const cursor = useCursor(rows, shown);
  const detail = useDetail(cursor);
  const { list, mistake } = rows;
  const heading = cursor.row?.kind === 'group' ? cursor.row : undefined;
  return (
    <div
      class={classes(
        'browser',
        shown.kind,
        mistake && 'unfiltered',
        !isTree && !shown.hasZones && 'one-zone',
        !isTree && !shown.hasNat && 'no-nat',
      )}
      // Whoever works in the list of a running recording does not want it to move on.
      onFocusIn={() => state.overview?.isRecording && void host.act('hold')}
      style={{ '--line-digits': isTree ? 0 : String(shown.lastLine).length }}
    >
      <div class="toolbar">
        {isTree && <VerdictToggles overview={shown} matching={list?.byVerdict} />}
        <div class="filter-row">
          <FilterBox mistake={mistake} />
          <span class="matches muted" role="status">
            {describeMatches(rows)}
          </span>
          {isTree && <FoldAll />}
          {!isTree && !mistake && list?.query.filter && list.matches > 0 && (
            <Action
              icon="terminal"
              label="Copy the Commands That Delete These Entries"
              onClick={() => host.copyDeletion(list.query)}
            />
          )}
          <Action
            icon={view.hidesDetail ? 'layout-sidebar-right-off' : 'layout-sidebar-right'}
            label={view.hidesDetail ? 'Show Details' : 'Hide Details'}
            onClick={() => change({ hidesDetail: !view.hidesDetail })}
          />
        </div>
      </div>
      <div class={classes('panes', view.hidesDetail && 'list-only')}>
        {!list && <div class="list" />}
        {list?.total === 0 && <EmptyList list={list} />}
        {list && list.total > 0 && <RowList rows={rows} cursor={cursor} isTree={isTree} />}
        {!view.hidesDetail && <DetailPane detail={detail} heading={heading} />}
      </div>
    </div>
  );
}
