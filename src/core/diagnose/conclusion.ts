import { say, type Sentence } from '../base/sentence';
import { counted, listed } from '../base/words';
import type { Examination } from '../findings/engine/examination';
import type { CheckRun, Finding } from '../findings/finding';
import { collectingCommands, describeChecks, describeGaps } from './gaps';
import { isExcerpt, reservations } from './reservations';

export interface Conclusion {
  /**
   * `warning`: something fails. `info`: something is odd. `none`: the checks that ran found
   * nothing.
   */
  tone: 'warning' | 'info' | 'none';
  /** The first is the cause or, with none, how far the checks went. */
  sentences: Sentence[];
  /** "15 checks ran; 2 could not run." */
  checked: Sentence;
  /** For each thing that checks lacked: which they are, and what they need. */
  gaps: Sentence[];
  /** Commands that collect what is missing. */
  collect: string[];
}

function causeSentences([first, ...others]: readonly Finding[]): Sentence[] {
  if (others.length === 0) return [first.sentence];
  const codes = listed([...new Set(others.map(({ code }) => code))]);
  const more = counted(others.length, 'more warning follows', 'more warnings follow');
  return [first.sentence, say('more-warnings')`${more} (${codes}).`];
}

function noCause(checks: readonly CheckRun[]): Sentence {
  const ran = checks.filter((check) => check.ran).length;
  const notRun = checks.length - ran;
  if (ran === 0)
    return say('nothing-checked')`Nothing could be checked: no entries or counters were found.`;
  if (notRun === 0) return say('no-cause')`None of the ${ran} checks found a cause.`;
  const rest = `${counted(notRun, 'other')} could not run on what was given`;
  return say('no-cause')`No cause was found by the ${counted(ran, 'check')} that ran; ${rest}.`;
}

function sentencesOf({ findings, checks, subject, investigation }: Examination): Sentence[] {
  const warnings = findings.filter(({ severity }) => severity === 'warning');
  if (warnings.length > 0) return causeSentences(warnings);
  const note = findings.at(0)?.sentence;
  if (!note) return [noCause(checks), ...reservations(subject)];
  // Whoever pastes a few lines is asking about them.
  const opening = isExcerpt(investigation)
    ? [note, say('no-proof')`That alone proves no fault.`]
    : [noCause(checks), say('note')`Odd, but it may be harmless: ${note}`];
  return [...opening, ...reservations(subject)];
}

export function conclude(examination: Examination): Conclusion {
  const { findings, checks } = examination;
  return {
    tone: findings.at(0)?.severity ?? 'none',
    sentences: sentencesOf(examination),
    checked: describeChecks(checks),
    gaps: describeGaps(checks),
    collect: collectingCommands(checks),
  };
}
