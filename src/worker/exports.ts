import fs from 'node:fs';
import { pipeline } from 'node:stream/promises';
import {
  analyze,
  counted,
  deletionOf,
  incidentAround,
  InputError,
  joined,
  render,
  reportAnalysis,
  reportComparison,
  reportDiagnosis,
  say,
  type Diagnosis,
  type Focus,
  type PanelModel,
  type Report,
} from '../core';
import { reasonOf } from '../node/files/failures';
import { secretHash } from '../node/secret';
import type { ExportRequest, Fix } from '../protocol/worker-api';

// What a panel gives out as text.

const LONGEST_TEXT = 64 * 2 ** 20;
const TOO_LONG = joined('too-large', [
  'The report is over the limit of 64 MiB for this destination. ',
  'Filter the list, or save it to a local file.',
]);

export function reportOf(
  model: PanelModel,
  focus: Focus | undefined,
  request: ExportRequest,
): Report {
  const { query, format, anonymize, listOnly } = request;
  const hash = anonymize ? secretHash() : undefined;
  // Markdown is for people. The other formats leave nothing out.
  const all = format !== 'markdown';
  if (model.diagnosis && !(listOnly && focus)) {
    return reportDiagnosis(model.diagnosis, { filter: '', all }, hash);
  }
  if (!focus) throw new InputError(say('no-dump')`There is no dump to report on.`);
  if (focus.kind === 'snapshot') {
    const { findings } = focus.diagnosis;
    const listed = { ...query, findings, all, listsEntries: all || listOnly };
    return reportAnalysis(analyze(model.investigation, focus.snapshot), listed, hash);
  }
  const { incident, step } = incidentAround(focus);
  return reportComparison(incident, step, query, hash);
}

export function reportText(report: Report, { format }: ExportRequest): string {
  let text = '';
  for (const chunk of render(report, format)) {
    text += chunk;
    if (text.length > LONGEST_TEXT) throw new InputError(TOO_LONG);
  }
  return text;
}

export async function writeReport(
  report: Report,
  { format }: ExportRequest,
  path: string,
): Promise<void> {
  try {
    await pipeline(render(report, format), fs.createWriteStream(path));
  } catch (error) {
    throw new InputError(reasonOf(error), path);
  }
}

export function fixOf({ findings, investigation }: Diagnosis, index: number): Fix {
  const { lines, commandCount, leftOut } = deletionOf(findings[index].fix, investigation);
  const rest = leftOut > 0 ? `; none is safe for ${counted(leftOut, 'entry', 'entries')}` : '';
  return { text: lines.join('\n'), about: counted(commandCount, 'command') + rest };
}
