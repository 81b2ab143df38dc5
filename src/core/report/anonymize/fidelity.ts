import { joined } from '../../base/sentence';
import type { Incident } from '../../compare/incident';
import type { Diagnosis } from '../../diagnose/diagnosis';
import { explainerOf } from '../../explain/explainer';
import type { RulesVerdict } from '../../explain/rule-check';
import { hasDump, type Investigation } from '../../investigation/investigation';
import type { Trace } from '../../trace/model';
import type { Report } from '../document';
import type { Result } from '../results';

const RESULT_DIFFERS = joined('anonymizing-changed', [
  'The result rests on something that anonymising replaces. ',
  'It is not the same here as in the plain report.',
]);

/** The verdict of the rules on every entry, in short. */
function verdictCounts({ snapshots }: Investigation): string {
  const counts = new Map<RulesVerdict | undefined, number>();
  for (const snapshot of snapshots.filter(hasDump)) {
    const explainer = explainerOf(snapshot);
    for (let row = 0; row < snapshot.dump.table.size; row++) {
      const verdict = explainer.verdict(row);
      counts.set(verdict, (counts.get(verdict) ?? 0) + 1);
    }
  }
  return [...counts].join();
}

type WorkedOut =
  { investigation: Investigation; traces: readonly Trace[] } | Incident | Diagnosis | Investigation;

/** What must come out the same when a result is worked out from anonymised inputs. */
function outlineOf(result: WorkedOut): string {
  if (!('investigation' in result)) return verdictCounts(result);
  if ('traces' in result)
    return result.traces.map(({ verdict, stop }) => `${verdict} ${stop?.step}`).join();
  if ('steps' in result) return JSON.stringify(result.steps.map(({ counts }) => counts));
  const findings = result.findings.map(
    ({ code, severity, count }) => `${code} ${severity} ${count}`,
  );
  return findings.sort().join();
}

/** An anonymised result must not pass for the real one where it is not. */
export function withFidelityChecked<Json extends Result>(
  report: Report<Json>,
  real: WorkedOut,
  shown: WorkedOut,
): Report<Json> {
  if (real === shown || outlineOf(real) === outlineOf(shown)) return report;
  const { snapshots } = 'investigation' in shown ? shown.investigation : shown;
  const file = snapshots.at(0)?.label ?? '';
  return { ...report, problems: [{ file, ...RESULT_DIFFERS }, ...report.problems] };
}
