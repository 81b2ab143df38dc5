import { filePart, hostPart, joined, say, type Part, type Sentence } from '../base/sentence';
import type { Step, Trace } from './model';

const words = say('trace');

/** The line that decides, in brackets. */
export function placeParts({ lines, isAbsence }: Step): Part[] {
  const line = isAbsence ? undefined : lines.at(0);
  return line ? [' (', filePart(line.file, line.line), ')'] : [];
}

/** The name of a lone node may be only that of its file. */
const onNode = ({ node }: Step, namesNodes: boolean): Part[] =>
  namesNodes ? [' on ', hostPart(node)] : [];

/** " on gw, on the way back: rp_filter drops the reply (sysctl.txt:4)" */
export function whereAndWhy(stop: Step, namesNodes: boolean): Sentence {
  const node = onNode(stop, namesNodes);
  const back = stop.direction === 'reply' ? `${node.length > 0 ? ',' : ''} on the way back` : '';
  return words`${node}${back}: ${stop.sentence}${placeParts(stop)}`;
}

/** The verdict, as a sentence. */
export function traceSentence(
  { verdict, stop, open, steps, courses }: Trace,
  namesNodes: boolean,
): Sentence {
  if (stop) {
    const subject = verdict === 'partly' ? 'Some such connections stop' : 'It stops';
    const late =
      stop.phase === 'data' && steps[0].phase === 'opening' ? ' after the handshake' : '';
    return words`${subject}${late}${whereAndWhy(stop, namesNodes)}.`;
  }
  if (!open) {
    const lacks = [...new Set(courses.flatMap((course) => course.lacks ?? []))];
    const rest = lacks.length > 0 ? ` These could show more: ${lacks.join('; ')}` : '';
    return words`It passes, there and back, as far as the files show.${rest}`;
  }
  const last = steps.at(-1);
  const test = open.question?.test;
  return joined('trace', [
    last?.outcome === 'stops'
      ? words`It may stop${whereAndWhy(last, namesNodes)}. `
      : 'It is not known to pass, though nothing is seen to stop it. ',
    words`A doubt remains${onNode(open, namesNodes)}: ${open.sentence}${placeParts(open)}.`,
    test ? ` This would settle it: ${test}` : '',
  ]);
}
