import * as vscode from 'vscode';
import { FORMATS, InputError, say, type Format } from '../../core';
import { FIRST_QUERY } from '../../protocol/saved-state';
import { captureSnapshot, copyCaptureCommand } from '../capture/capture';
import { exportReport, formatOf, pickFormat } from '../panel/export';
import type { Inspector } from '../inspector';
import { showingErrors } from '../notices';
import type { Panel } from '../panel/panel';
import type { Panels } from '../panel/panels';
import { addFiles, addLogs } from '../picking/adding';
import { CLUSTER_SAMPLE, FLUSH_SAMPLE } from '../samples';
import { urisIn } from './arguments';
import { openingCommands } from './opening';
import { restoreScript } from './restore';

export function registerCommands(
  context: vscode.ExtensionContext,
  panels: Panels,
  inspector: Inspector,
): vscode.Disposable[] {
  const latest = (): Panel => {
    if (!panels.latest) throw new InputError(say('no-panel')`Compare or analyze dumps first.`);
    return panels.latest;
  };
  const addTo = async (add: typeof addLogs, args: unknown[]): Promise<void> => {
    const { session, tab } = latest();
    await add(session, urisIn(args));
    tab.reveal();
  };

  const commands: Record<string, (...args: never[]) => unknown> = {
    ...openingCommands(panels, inspector),
    openSampleIncident: () =>
      void panels.open('compare', FLUSH_SAMPLE.files, FLUSH_SAMPLE.settings),
    openSampleDiagnosis: () => void panels.open('diagnose', CLUSTER_SAMPLE),
    addFiles: (...args: unknown[]) => addTo(addFiles, args),
    addLog: (...args: unknown[]) => addTo(addLogs, args),
    async exportReport(destination?: unknown, options?: { format?: Format; anonymize?: boolean }) {
      const { session } = latest();
      const [target] = urisIn([destination]);
      if (options?.format && !FORMATS.includes(options.format))
        throw new InputError(say('bad-format')`The format must be one of ${FORMATS.join(', ')}.`);
      const choice = target
        ? { format: options?.format ?? formatOf(target), anonymize: options?.anonymize === true }
        : await pickFormat(session);
      if (choice)
        await exportReport(session, { ...choice, query: session.query, listOnly: false }, target);
    },
    restoreScript: (...args: unknown[]) => restoreScript(context.extensionUri, panels, args),
    captureSnapshot: (...args: unknown[]) =>
      captureSnapshot(panels, context.workspaceState, urisIn(args).at(0)),
    copyCaptureCommand,
    openManual: () =>
      vscode.commands.executeCommand(
        'markdown.showPreview',
        vscode.Uri.joinPath(context.extensionUri, 'dist/manual/README.md'),
      ),
    // For the links in hovers and lenses.
    _reveal: (id: number, generation: number, file: string, line: number) => {
      const panel = panels.withId(id);
      return panel?.session.state.generation === generation
        ? panel.reveal({ file, line })
        : undefined;
    },
    _showFlush: (id: number, flush: number) =>
      panels
        .withId(id)
        ?.narrow({ flush, filter: '', replySource: false, verdicts: FIRST_QUERY.verdicts }),
  };
  return Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`conntrack.${name}`, showingErrors(run)),
  );
}
