import type { ProblemList } from '../base/problem';
import { quote, say } from '../base/sentence';
import type { Field, PrintedRow } from '../formats/rows/printed-row';

const HAS_X = /(?<![a-wyz])x/i;
const ONE_X_AFTER_DIGIT = /^[\da-f.:]*\dx[\da-f.:]*$/i;
/** Of fewer entries, one value may be all that there was to hide. */
const FEWEST_ROWS = 3;

/** `10.0.0.2x` can be a mask. But who hides a digit does so in more than one value of a dump. */
export class StrayLetters {
  private masked = 0;
  private first: { field: Field; line: number } | undefined;

  kept({ fields }: PrintedRow, line: number): void {
    for (const field of fields) {
      if (!field.side || !HAS_X.test(field.value) || field.value.startsWith('0x')) continue;
      this.masked++;
      this.first ??= { field, line };
    }
  }

  report(problems: ProblemList, rows: number): void {
    if (!this.first || this.masked > 1 || rows < FEWEST_ROWS) return;
    const { field, line } = this.first;
    if (!ONE_X_AFTER_DIGIT.test(field.value)) return;
    const value = quote(`${field.key}=${field.value}`);
    problems.add(line, say('typo')`${value} seems to have a stray character. It is left unknown.`);
  }
}
