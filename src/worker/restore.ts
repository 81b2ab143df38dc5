import {
  describeProblem,
  describeRestoration,
  hasDump,
  render,
  reportRestoration,
  restorationOf,
  type Focus,
  type PanelModel,
} from '../core';
import type { RestoreScript } from '../protocol/worker-api';

/** Without `from`, it is for the latest flush of the node that is shown. */
export function restoreScriptOf(
  { investigation }: PanelModel,
  focus: Focus | undefined,
  from: string | undefined,
): RestoreScript {
  const before = investigation.snapshots.filter(hasDump).find(({ key }) => key === from);
  const restoration = restorationOf(investigation, { before, node: focus?.series.node });
  const { putBack, problems } = restoration;
  const ofItsDump = problems.filter(({ file }) => file === restoration.before.dump.file);
  const about = [describeRestoration(restoration), ...ofItsDump.slice(0, 1).map(describeProblem)];
  return {
    script:
      putBack.length > 0 ? [...render(reportRestoration(restoration), 'text')].join('') : undefined,
    about: about.join(' '),
  };
}
