import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Query, ViewState } from '../protocol/saved-state';
import type { PanelState } from '../protocol/view-api';

/**
 * Each piece of state has one owner. The host owns the inputs and their result. The view owns what
 * was typed, chosen and unfolded, and VS Code stores that across tab switches and reloads.
 * Components keep no copy of either.
 */
export interface Panel {
  state: PanelState;
  view: ViewState;
  change: (part: Partial<ViewState>) => void;
  /** Changes which rows are listed. */
  narrow: (part: Partial<Query>) => void;
}

export const PanelContext = createContext<Panel | undefined>(undefined);

export const usePanel = (): Panel => useContext(PanelContext) as Panel;

/** A cause whose connections have no entry has nothing to list, so the panel starts with their trace. */
export function showsTrace({ state, view }: Panel): boolean {
  const first = state.overview?.diagnosis?.first;
  const isAllBare = first?.flow !== undefined && first.listings.length === 0;
  return !view.showsInputs && (view.showsTrace ?? isAllBare);
}
