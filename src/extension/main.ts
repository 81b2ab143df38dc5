import * as vscode from 'vscode';
import { registerCommands } from './commands';
import { registerInlayHints, registerWrappedColours } from './editor/annotations';
import { registerDetection, registerLargeFileNotice } from './editor/detection';
import { registerDiagnostics } from './editor/diagnostics';
import { registerHovers } from './editor/hovers';
import { registerLenses, registerMarks } from './editor/marks';
import { registerNavigation } from './editor/navigation';
import { Inspector } from './inspector';
import { VIEW_TYPE } from './panel';
import { Panels } from './panels';

export function activate(context: vscode.ExtensionContext): void {
  const home = context.extensionUri;
  const [panels, inspector] = [new Panels(home), new Inspector(home)];
  context.subscriptions.push(
    panels, inspector, vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, panels), ...registerCommands(context, panels, inspector),
    ...registerDiagnostics(inspector), ...registerDetection(), registerLargeFileNotice(context.globalState),
    registerHovers(panels), ...registerInlayHints(), registerWrappedColours(), ...registerNavigation(panels, inspector),
    ...registerMarks(panels, home), registerLenses(panels),
  );
}
