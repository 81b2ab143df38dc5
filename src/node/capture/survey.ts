import fs from 'node:fs';
import { captureMarkOf, MARK, originOf, type CaptureMark, type TableCounts } from '../../core';

/** What a quick look through a capture shows, with no table built. */
export interface Survey extends TableCounts {
  /** The first few kilobytes. */
  start: string;
  marks: CaptureMark[];
  host?: string;
  bootId?: string;
  netns?: string;
}

const START_LENGTH = 8192;
const MARKED_LINES = new RegExp(`^${MARK} .*`, 'gm');
const ENTRIES = /src=.*/g;
const ESTABLISHED = / ESTABLISHED src=|state(?:_orig)?=ESTABLISHED/g;

const countOf = (pattern: RegExp, text: string): number => text.match(pattern)?.length ?? 0;

function takeLines(survey: Survey, lines: string): void {
  survey.entries += countOf(ENTRIES, lines);
  survey.established += countOf(ESTABLISHED, lines);
  for (const [line] of lines.matchAll(MARKED_LINES)) {
    const mark = captureMarkOf(line);
    if (mark) survey.marks.push(mark);
    if (mark?.kind !== 'header') continue;
    const origin = originOf(line);
    survey.host = origin?.host;
    survey.bootId = origin?.bootId;
    survey.netns = / netns=(\d+)/.exec(line)?.[1];
  }
}

export async function surveyOf(file: string): Promise<Survey> {
  const survey: Survey = { start: '', marks: [], entries: 0, established: 0 };
  let openLine = '';
  for await (const chunk of fs.createReadStream(file, 'utf8') as AsyncIterable<string>) {
    survey.start ||= chunk.slice(0, START_LENGTH);
    const end = chunk.lastIndexOf('\n') + 1;
    if (end > 0) takeLines(survey, openLine + chunk.slice(0, end));
    openLine = chunk.slice(end);
  }
  return survey;
}
