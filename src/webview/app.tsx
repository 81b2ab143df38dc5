import type { VNode } from 'preact';
import { Header } from './header/header';
import { Status } from './header/status';
import { Choices } from './inputs/choices';
import { InputsView } from './inputs/inputs-view';
import { Browser } from './list/browser';
import { PanelContext, showsTrace, type Panel } from './panel-context';
import { Summary } from './summary/summary';
import { TracePane } from './trace/trace-pane';
import { usePanelState } from './use-panel-state';

const TITLES = {
  compare: 'Conntrack comparison',
  analyze: 'Conntrack analysis',
  diagnose: 'Conntrack diagnosis',
};

/** With nothing to list, the inputs are what the user can change. */
function LowerPart(panel: Panel): VNode | null {
  const { state, view } = panel;
  const { overview, status } = state;
  if (overview && showsTrace(panel)) return <TracePane overview={overview} />;
  if (overview?.shown && !view.showsInputs) return <Browser shown={overview.shown} />;
  return overview || status !== 'reading' ? <InputsView /> : null;
}

export function App(): VNode | null {
  const panel = usePanelState();
  if (!panel) return null;
  const { inputs, overview } = panel.state;
  return (
    <PanelContext.Provider value={panel}>
      <h1 class="hidden">{TITLES[inputs.kind]}</h1>
      <Header />
      {overview && <Choices choices={overview.inputs.choices} />}
      <Status />
      {overview && <Summary overview={overview} />}
      <LowerPart {...panel} />
    </PanelContext.Provider>
  );
}
