import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { DiagnosisView, MarkView, SnapshotView, TimelineView } from '../../core';
import { Icon } from '../controls/icon';
import { LinkButton } from '../controls/links';
import { digits } from '../controls/numbers';
import { Said } from '../controls/said';
import { host } from '../host';
import { usePanel } from '../panel-context';
import { Gaps, MarkIcons, MarkList, percentOf } from './marks';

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

/** The drawing is stretched to its box, so these are proportions and not pixels. */
const WIDTH = 1000;
const HEIGHT = 100;

const sum = (counts: readonly number[]): number => counts.reduce((all, count) => all + count, 0);

/** The entries over time, stacked by state, with a line for each leak. */
function Chart({ timeline }: { timeline: TimelineView }): VNode {
  const { points, states, most, growth, description } = timeline;
  const corners = (counts: readonly number[]): string[] =>
    points.map(({ place }, index) => {
      const height = (HEIGHT * counts[index]) / Math.max(1, most);
      return `${(place * WIDTH).toFixed(1)},${(HEIGHT - height).toFixed(1)}`;
    });
  const topOf = (layers: number): string[] =>
    corners(points.map(({ counts }) => sum(counts.slice(0, layers))));
  const band = (layer: number): string =>
    [...topOf(layer + 1), ...topOf(layer).reverse()].join(' ');
  return (
    <svg
      viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
      preserveAspectRatio="none"
      role="img"
      aria-label={description}
    >
      {states.map(({ group }, layer) => (
        <polygon key={group} class={`state-${group}`} points={band(layer)} />
      ))}
      {growth.map(({ sentence, counts }) => (
        <polyline key={sentence.message} points={corners(counts).join(' ')} />
      ))}
    </svg>
  );
}

/** Holding an arrow key passes many moments. Only the one where it rests is compared. */
const RESTING_MS = 250;

/** Two indexes of points, the earlier first. The same one twice lists that snapshot. */
type Range = readonly [from: number, to: number];

/** The two moments that are shown, or those that the user is moving to; and a way to move them. */
function useRange(
  { points }: TimelineView,
  keys: readonly string[],
): [Range, (range: Range) => void] {
  const [moving, setMoving] = useState<Range>();
  useEffect(() => {
    if (!moving) return undefined;
    const settle = async (): Promise<void> => {
      await host.focus([...new Set(moving.map((index) => points[index].key))]);
      setMoving((held) => (held === moving ? undefined : held));
    };
    const timer = setTimeout(() => void settle(), RESTING_MS);
    return () => clearTimeout(timer);
  }, [moving]);

  const indexOf = (key: string | undefined): number => points.findIndex((each) => each.key === key);
  // A recording drops old snapshots, perhaps while a slider is held.
  const isMoving = moving !== undefined && moving[1] < points.length;
  return [isMoving ? moving : [indexOf(keys[0]), indexOf(keys.at(-1))], setMoving];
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
