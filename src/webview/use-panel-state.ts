import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { FindingOverview } from '../core';
import { FIRST_VIEW, restoreState, saveState } from '../protocol/saved-state';
import type { Query, ViewState } from '../protocol/saved-state';
import type { PanelState } from '../protocol/view-api';
import { handlers, host, vscode } from './host';
import type { Panel } from './panel-context';

function narrowed(view: ViewState, part: Partial<Query>): ViewState {
  // Groups are numbered within one list, so which were toggled means nothing in another.
  const folding = { open: view.query.folding.open, toggled: [] };
  return {
    ...view,
    showsInputs: false,
    showsTrace: false,
    query: { ...view.query, folding, ...part },
  };
}

/** The section of a finding that only the later result has. Its words may change, but not its code. */
function sectionWithNews(
  { overview: was }: PanelState,
  { overview }: PanelState,
): string | undefined {
  const { first, warnings = [], notes = [] } = was?.diagnosis ?? {};
  const known = [first, ...warnings, ...notes].map((finding) => finding?.code);
  const isNew = ({ code }: FindingOverview): boolean => {
    const at = known.indexOf(code);
    if (at >= 0) known[at] = undefined;
    return at < 0;
  };
  const now = overview?.diagnosis;
  if (now?.first) isNew(now.first);
  return (['warnings', 'notes'] as const).find((section) => now?.[section].some(isNew));
}

/** Flushes are numbered within one result, and rows within the snapshots that are shown. */
function carriedOver(held: ViewState, from: PanelState, to: PanelState): ViewState {
  if (from.generation === to.generation) return held;
  const hasMoreFiles = to.overview && to.inputs.files.length > from.inputs.files.length;
  const view = { ...held, section: (hasMoreFiles && sectionWithNews(from, to)) || held.section };
  const query = { ...view.query, flush: undefined };
  if (String(from.overview?.shown?.keys) === String(to.overview?.shown?.keys)) {
    return { ...view, query };
  }
  const folding = { ...query.folding, toggled: [] };
  return { ...view, query: { ...query, folding }, selected: undefined };
}

/** Joins the host's state to the view's. Undefined until the host has spoken. */
export function usePanelState(): Panel | undefined {
  const [state, setState] = useState<PanelState>();
  const [view, setView] = useState(() => restoreState(vscode.getState())?.view ?? FIRST_VIEW);
  const lastResult = useRef<PanelState>(undefined);
  const change = (part: Partial<ViewState>): void => setView((held) => ({ ...held, ...part }));
  const narrow = (part: Partial<Query>): void => setView((held) => narrowed(held, part));

  handlers.narrow = narrow;
  handlers.showTrace = (traced) => change({ traced, showsTrace: true, showsInputs: false });
  handlers.show = (next) => {
    const previous = lastResult.current;
    if (previous) setView((held) => carriedOver(held, previous, next));
    if (next.overview && next.status === 'ready') lastResult.current = next;
    setState(next);
  };
  handlers.amend = (next) => setState((held) => held && { ...next, overview: held.overview });
  useEffect(() => void host.ready(), []);
  useLayoutEffect(() => {
    if (state) vscode.setState(saveState(state.key, state.inputs, view));
  }, [state?.inputs, view]);

  return state && { state, view, change, narrow };
}
