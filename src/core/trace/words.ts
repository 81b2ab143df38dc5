import { filePart, hostPart, joined, say, type Part, type Sentence } from '../base/sentence';
import type { Step, Trace } from './model';

const words = say('trace');

/** The line that decides, in brackets. */
export function placeParts({ lines: [line] }: Pick<Step, 'lines'>): Part[] {
  return line ? [' (', filePart(line.file, line.line), ')'] : [];
}

/** The name of a lone node may be only that of its file. */
export const onNode = ({ node }: Step, namesNodes: boolean): Part[] =>
  namesNodes ? [' on ', hostPart(node)] : [];

/** The verdict, as a sentence. */
export function traceSentence(
  { verdict, stop, open, steps }: Trace,
  namesNodes: boolean,
): Sentence {
  if (stop) {
    const some = verdict === 'partly' ? 'For some connections, the' : 'The';
    const what =
      stop.phase === 'data' && steps[0].phase === 'opening'
        ? `handshake passes, and then the ${stop.direction}`
        : stop.direction;
    return words`${some} ${what} stops${onNode(stop, namesNodes)}: ${stop.sentence}${placeParts(stop)}.`;
  }
  if (!open) return words`It passes, there and back.`;
  const last = steps.at(-1);
  const test = open.question?.test;
  return joined('trace', [
    last?.outcome === 'stops'
      ? words`The ${last.direction} may stop${onNode(last, namesNodes)}: ${last.sentence}${placeParts(last)}. `
      : 'Nothing is seen to stop it. ',
    words`It is open${onNode(open, namesNodes)}, as ${open.sentence}${placeParts(open)}.`,
    test ? ` This would settle it: ${test}` : '',
  ]);
}
