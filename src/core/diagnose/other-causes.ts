import { joined, type Sentence } from '../base/sentence';
import { counted, digits } from '../base/words';
import type { Comparison } from '../compare/comparison';
import { examine } from '../findings/engine/examination';
import type { CheckRun, Finding } from '../findings/finding';
import type { Investigation } from '../investigation/investigation';

/** What the checks of `diagnose` make of the same two dumps. */
export interface OtherCauses {
  /** Warnings that are neither a flush nor what a flush leaves behind. */
  warnings: Finding[];
  checks: CheckRun[];
}

/** The checks take longer than the comparison, which must stay quick on a large table. */
const MOST_ENTRIES = 100_000;
const TOLD_BY_VERDICTS = ['flush', 'midstream-pickup'];

function narrowed({ series, snapshots: { before, after } }: Comparison): Investigation {
  const { investigation, node } = series;
  const snapshots = [before, after];
  const isAll = investigation.snapshots.length === 2 && investigation.snapshots[0] === before;
  return isAll ? investigation : { ...investigation, nodes: [{ ...node, snapshots }], snapshots };
}

export function otherCauses(comparison: Comparison): OtherCauses | undefined {
  const { before, after } = comparison;
  if (Math.max(before.table.size, after.table.size) > MOST_ENTRIES) return undefined;
  const { findings, checks } = examine(narrowed(comparison));
  const isCause = ({ severity, code }: Finding): boolean =>
    severity === 'warning' && !TOLD_BY_VERDICTS.includes(code);
  return { warnings: findings.filter(isCause), checks };
}

/** How far the search for another cause went, when it found none. */
export function describeSearch(others: OtherCauses | undefined): Sentence {
  if (!others) {
    return joined('others-not-checked', [
      `Causes other than a flush are not looked for in more than ${digits(MOST_ENTRIES)} entries. `,
      'Diagnose does that.',
    ]);
  }
  const ran = others.checks.filter((check) => check.ran).length;
  const notRun = others.checks.length - ran;
  const rest =
    notRun > 0 ? `; ${digits(notRun)} could not run, and Diagnose says what they need.` : '.';
  return joined('others-checked', [`${counted(ran, 'check')} found no other cause`, rest]);
}
