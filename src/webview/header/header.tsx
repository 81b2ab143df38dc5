import type { VNode } from 'preact';
import { Action } from '../controls/toolkit';
import { host } from '../host';
import { showsTrace, usePanel } from '../panel-context';
import { ExportForm } from './export-form';
import { Title } from './title';

export function Header(): VNode {
  const panel = usePanel();
  const { state, view, change } = panel;
  const { overview } = state;
  const canExport = (overview?.shown ?? overview?.diagnosis) !== undefined;
  return (
    <header>
      <div class="header-row">
        <Title />
        <span class="actions">
          <Action icon="add" label="Add Files" showLabel onClick={() => host.act('addFiles')} />
          {overview && (
            <Action
              icon="milestone"
              label="Trace"
              showLabel
              expanded={showsTrace(panel)}
              onClick={() => change({ showsTrace: !showsTrace(panel), showsInputs: false })}
            />
          )}
          {overview?.shown && (
            <Action
              icon="files"
              label="Inputs"
              showLabel
              expanded={view.showsInputs}
              onClick={() => change({ showsInputs: !view.showsInputs })}
            />
          )}
          {canExport && (
            <Action
              icon="export"
              label="Export"
              showLabel
              expanded={view.showsExport}
              onClick={() => change({ showsExport: !view.showsExport })}
            />
          )}
        </span>
      </div>
      {canExport && view.showsExport && <ExportForm />}
    </header>
  );
}
