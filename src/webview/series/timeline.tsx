import type { VNode } from 'preact';
import type { DiagnosisView, MarkView, SnapshotView, TimelineView } from '../../core';
import { Icon } from '../controls/icon';
import { LinkButton } from '../controls/links';
import { digits } from '../controls/numbers';
import { Said } from '../controls/said';
import { host } from '../host';
import { usePanel } from '../panel-context';
import { Chart } from './chart';
import { Gaps, MarkIcons, MarkList, percentOf } from './marks';
import { useRange } from './use-range';

interface MomentProps {
  label: string;
  snapshots: readonly SnapshotView[];
  index: number;
  onMove: (index: number) => void;
}

function Moment({ label, snapshots, index, onMove }: MomentProps): VNode {
  const { time, moment, size } = snapshots[index];
  const text = `${time?.text ?? moment} (${size})`;
  return (
    <label class="moment">
      {label}
      <input
        type="range"
        min={0}
        max={snapshots.length - 1}
        value={index}
        aria-label={label}
        aria-valuetext={text}
        onInput={({ currentTarget }) => onMove(currentTarget.valueAsNumber)}
      />
      <span class="muted clipped">{text}</span>
    </label>
  );
}

/** The counts are those of the later of the two moments. */
function Legend({ timeline, index }: { timeline: TimelineView; index: number }): VNode {
  const { inputs, overview } = usePanel().state;
  const { states, points, most, isToScale } = timeline;
  return (
    <div class="legend">
      {states.map(({ group, name }, layer) => (
        <span key={group}>
          <span class={`swatch state-${group}`} /> {name} {digits(points[index].counts[layer])}
        </span>
      ))}
      <span class="muted">
        The top is {digits(most)} entries. {!isToScale && 'Time is not to scale.'}
      </span>
      {overview?.isRecording && inputs.focus !== undefined && (
        <LinkButton onClick={() => host.act('follow')}>Follow the recording</LinkButton>
      )}
    </div>
  );
}

/** The conclusion tells of one flush already, and a pin adds nothing to the flush that it is for. */
function untoldMarks(
  marks: readonly MarkView[],
  diagnosis: DiagnosisView | undefined,
  shownKeys: readonly string[],
): MarkView[] {
  const flushes = marks.filter(({ kind }) => kind === 'flush');
  const isCause = diagnosis?.first?.code === 'flush';
  const toldKeys = diagnosis ? isCause && diagnosis.stepKeys : shownKeys;
  const flushedSteps = new Set(flushes.map(({ keys }) => String(keys)));
  return marks.filter(({ kind, keys }) => {
    if (kind === 'gap') return true;
    if (kind === 'pin') return !flushedSteps.has(String(keys));
    return String(keys) !== String(toldKeys) && !(isCause && flushes.length === 1);
  });
}

interface Props {
  timeline: TimelineView;
  /** The node's, with or without a dump. */
  snapshots: readonly SnapshotView[];
  /** The keys of what is shown. */
  keys: readonly string[];
}

/** One node's entries over time, with its flushes and gaps. Any two moments can be compared. */
export function Timeline({ timeline, snapshots, keys }: Props): VNode {
  const { points, marks, growth } = timeline;
  const [[from, to], moveTo] = useRange(timeline, keys);
  const dumps = snapshots.filter(({ size }) => size !== undefined);

  const compareAround = ({ currentTarget, clientX }: MouseEvent): void => {
    const { left, width } = (currentTarget as HTMLElement).getBoundingClientRect();
    const next = points.findIndex(({ place }) => place >= (clientX - left) / width);
    const later = next < 0 ? points.length - 1 : Math.max(1, next);
    moveTo([later - 1, later]);
  };
  const untold = untoldMarks(marks, usePanel().state.overview?.diagnosis, keys);
  const chosen = { left: percentOf(points[from].place), right: percentOf(1 - points[to].place) };
  return (
    <div class="timeline">
      {marks.length > 0 && <MarkIcons marks={marks} />}
      <div
        class="plot"
        title="Click to compare the two snapshots around here"
        onClick={compareAround}
      >
        <Chart timeline={timeline} />
        <Gaps marks={marks} />
        <span class="chosen" style={chosen} />
      </div>
      <Legend timeline={timeline} index={to} />
      <div class="moments">
        <Moment
          label="From"
          snapshots={dumps}
          index={from}
          onMove={(index) => moveTo([index, Math.max(index, to)])}
        />
        <Moment
          label="To"
          snapshots={dumps}
          index={to}
          onMove={(index) => moveTo([Math.min(from, index), index])}
        />
      </div>
      {growth.map(({ sentence }) => (
        <p key={sentence.message} class="growth">
          <Icon name="graph-line" /> <Said sentence={sentence} />{' '}
          <span class="muted">(the dashed line)</span>
        </p>
      ))}
      <MarkList marks={untold} />
    </div>
  );
}
