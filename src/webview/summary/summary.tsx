import type { VNode } from 'preact';
import type { ComparisonOverview, Overview, SnapshotOverview } from '../../core';
import { FlushCard } from '../controls/flush-card';
import { counted } from '../controls/numbers';
import { Button } from '../controls/toolkit';
import { Cause, diagnosisSections } from '../diagnosis/diagnosis';
import { host } from '../host';
import { usePanel } from '../panel-context';
import { Timeline } from '../series/timeline';
import { Tracks } from '../series/tracks';
import { Breakdowns, Vips } from './charts';
import { Caveats, Conclusion, isHarm } from './conclusion';
import { Flushes } from './flushes';
import { Notices } from './notices';
import { Sections, type Section } from './sections';
import { Zones } from './zones';

/** Under a diagnosis of other dumps, a comparison's own conclusion is one of the lesser parts. */
function comparisonSections(
  shown: ComparisonOverview,
  diagnosis: Overview['diagnosis'],
): Section[] {
  const content = (
    <div class="columns">
      <Zones overview={shown} />
      <Flushes overview={shown} />
    </div>
  );
  const zones = { id: 'zones', title: 'Zones and flushes', content };
  if (!diagnosis || String(diagnosis.stepKeys) === String(shown.keys)) return [zones];
  const { tone, caveats } = shown.conclusion;
  const step = (
    <Conclusion overview={shown}>{isHarm(tone) && <Caveats caveats={caveats} />}</Conclusion>
  );
  return [{ id: 'step', title: 'What changed', content: step }, zones];
}

function snapshotSections({
  hasVips,
  flushes,
  earlierFlushes,
}: SnapshotOverview): (Section | false)[] {
  const cards = (
    <>
      {flushes.map((flush) => (
        <FlushCard key={flush.index} flush={flush} />
      ))}
      {earlierFlushes > 0 && <p class="muted">and {counted(earlierFlushes, 'earlier one')}</p>}
    </>
  );
  return [
    { id: 'shares', title: 'Who fills the table', content: <Breakdowns /> },
    hasVips && { id: 'vips', title: 'VIPs and their backends', content: <Vips /> },
    flushes.length > 0 && { id: 'flushes', title: 'The latest flushes', content: cards },
  ];
}

function caveatsSection({ diagnosis, shown }: Overview): Section | undefined {
  const told = diagnosis ?? (shown?.kind === 'compare' ? shown.conclusion : undefined);
  if (!told || !isHarm(told.tone) || told.caveats.length === 0) return undefined;
  const { caveats } = told;
  const title = counted(caveats.length, 'caveat');
  return { id: 'caveats', title, content: <Caveats caveats={caveats} /> };
}

function sectionsOf(overview: Overview): Section[] {
  const { diagnosis, shown, timeline, tracks } = overview;
  const track = tracks.find(({ node }) => node === timeline?.node);
  const sections = [
    caveatsSection(overview),
    ...(diagnosis ? diagnosisSections(diagnosis) : []),
    ...(shown?.kind === 'compare' ? comparisonSections(shown, diagnosis) : []),
    ...(shown?.kind === 'snapshot' ? snapshotSections(shown) : []),
  ].flatMap((section) => section || []);
  if (!timeline || !track || !shown) return sections;
  const content = <Timeline timeline={timeline} snapshots={track.snapshots} keys={shown.keys} />;
  const title = tracks.length > 1 ? `Timeline of ${track.node}` : 'Timeline';
  return [...sections, { id: 'timeline', title, content }];
}

/** With no tracks to click, only the timeline leads to other moments. */
const needsTimeline = ({ tracks, isRecording }: Overview): boolean =>
  isRecording || tracks.some(({ isLong }) => isLong);

/** The sections that may be open at first, the most telling first. */
function likelySections(overview: Overview, isDiagnosis: boolean): string[] {
  const { diagnosis } = overview;
  if (needsTimeline(overview)) return ['timeline'];
  // Suspects are the answer, and need the room.
  if (diagnosis?.suspects.length) return [];
  const hasCause = diagnosis?.first?.severity === 'warning';
  if (!isDiagnosis) return [...(hasCause ? [] : ['told']), 'zones', 'shares'];
  // A step's own conclusion would only repeat the cause above it.
  return hasCause ? ['timeline', 'zones'] : ['told', 'timeline', 'step', 'zones'];
}

/** The cure for a flush. `from` is the key of the snapshot from before it. */
function RestoreScript({ from }: { from: string | undefined }): VNode | null {
  if (from === undefined) return null;
  return (
    <p class="restore">
      <Button primary onClick={() => host.restoreScript(from)}>
        Restore Script
      </Button>
      <span class="muted">Puts the lost entries back, once you run it.</span>
    </p>
  );
}

export function Summary({ overview }: { overview: Overview }): VNode {
  const { inputs } = usePanel().state;
  const { diagnosis, shown, tracks } = overview;
  const cure = <RestoreScript from={overview.restoreFrom} />;
  return (
    <section class="summary" aria-label="Summary">
      <div class="lead">
        {diagnosis && <Cause diagnosis={diagnosis}>{cure}</Cause>}
        {!diagnosis && shown?.kind === 'compare' && (
          <Conclusion overview={shown}>{cure}</Conclusion>
        )}
      </div>
      <Notices overview={overview} />
      {shown && overview.showsTracks && <Tracks tracks={tracks} keys={shown.keys} />}
      <Sections
        sections={sectionsOf(overview)}
        isNeeded={needsTimeline(overview)}
        likely={likelySections(overview, inputs.kind === 'diagnose')}
      />
    </section>
  );
}
