import * as vscode from 'vscode';
import type { PlacedFinding, PlacedProblem } from '../../core';
import type { Inspected, Inspector } from '../inspector';
import type { Panels } from '../panel/panels';
import type { EntryContext, LinkedFindings } from './entry-context';
import { lineRange, locationAt, rangeOf, rowsIn } from './rows';

const { Error: ERROR, Warning: WARNING, Information: INFORMATION } = vscode.DiagnosticSeverity;

function diagnostic(
  range: vscode.Range,
  message: string,
  severity: vscode.DiagnosticSeverity,
  code: string,
): vscode.Diagnostic {
  const made = new vscode.Diagnostic(range, message, severity);
  made.source = 'Conntrack Lens';
  made.code = code;
  return made;
}

function ofProblem({ line, message, isUnread }: PlacedProblem): vscode.Diagnostic {
  return isUnread
    ? diagnostic(lineRange(line), message, ERROR, 'unread')
    : diagnostic(lineRange(line), message, WARNING, 'caveat');
}

/** All of the entry that starts on a line, though it may be wrapped. */
function entryRange(document: vscode.TextDocument, line: number): vscode.Range {
  const row = rowsIn(document, line - 1, line - 1).find(({ entry }) => entry.line === line);
  return row?.spans.map(rangeOf).reduce((whole, part) => whole.union(part)) ?? lineRange(line);
}

function ofFinding(
  document: vscode.TextDocument,
  finding: PlacedFinding,
  { uriOf }: LinkedFindings,
): vscode.Diagnostic {
  const severity = finding.severity === 'warning' ? WARNING : INFORMATION;
  const range = entryRange(document, finding.line);
  const made = diagnostic(range, finding.message, severity, finding.code);
  made.relatedInformation = finding.related.flatMap(({ file, line, why }) => {
    const uri = uriOf(file);
    return uri ? new vscode.DiagnosticRelatedInformation(locationAt(uri, line), why) : [];
  });
  return made;
}

async function diagnosticsOf(
  { document, outcome }: Required<Inspected>,
  context: EntryContext,
): Promise<vscode.Diagnostic[]> {
  if ('refusal' in outcome) return [diagnostic(lineRange(1), outcome.refusal, ERROR, 'unread')];
  const linked = await context.findingsOn(document, outcome);
  const findings = linked.findings.map((finding) => ofFinding(document, finding, linked));
  return [...outcome.problems.map(ofProblem), ...findings];
}

/** Problems and findings of the open dumps. A panel that knows more of a dump speaks for it. */
export function registerDiagnostics(
  inspector: Inspector,
  panels: Panels,
  context: EntryContext,
): vscode.Disposable[] {
  const collection = vscode.languages.createDiagnosticCollection('conntrack');
  const latest = new Map<vscode.TextDocument, Required<Inspected>>();

  async function show({ document, outcome }: Inspected): Promise<void> {
    if (!outcome) {
      latest.delete(document);
      return collection.delete(document.uri);
    }
    const asked = { document, outcome };
    latest.set(document, asked);
    const diagnostics = await diagnosticsOf(asked, context);
    if (latest.get(document) === asked) collection.set(document.uri, diagnostics);
  }

  return [
    collection,
    inspector.onDidChange(show),
    panels.onDidChange(() => Promise.all([...latest.values()].map(show))),
  ];
}
