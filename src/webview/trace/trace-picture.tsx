import { Fragment, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Leg, StepLine, TraceView } from '../../core';
import { classes } from '../controls/classes';
import { FirstFew } from '../controls/first-few';
import { Icon } from '../controls/icon';
import { Command, LineLink } from '../controls/links';
import { counted } from '../controls/numbers';
import { Said } from '../controls/said';

const FEW_LINES = 2;

/** Each outcome has a shape of its own, so that colour is never the only sign. */
const OUTCOMES: Readonly<Record<StepLine['outcome'], { icon: string; meaning: string }>> = {
  passes: { icon: 'circle-small', meaning: 'Changes nothing' },
  changes: { icon: 'arrow-small-right', meaning: 'Steers it' },
  stops: { icon: 'error', meaning: 'Stops here' },
  unknown: { icon: 'question', meaning: 'Not known' },
};

function StepRow({ line, isSure }: { line: StepLine; isSure: boolean }): VNode {
  const { step, outcome, sentence, lines, test } = line;
  const isDoubted = outcome === 'stops' && !isSure;
  const { icon, meaning } = OUTCOMES[isDoubted ? 'unknown' : outcome];
  return (
    <li class={classes('trace-step', `is-${isDoubted ? 'unknown' : outcome}`)}>
      <span role="img" aria-label={meaning} title={meaning}>
        <Icon name={icon} />
      </span>
      <span class="muted">{step}</span>
      <span>
        <span class="what">
          {isDoubted && 'perhaps: '}
          <Said sentence={sentence} />
        </span>{' '}
        <span class="cited">
          <FirstFew items={lines} few={outcome === 'stops' ? FEW_LINES : 1}>
            {(to, index) => <LineLink key={index} to={to} title={to.why} />}
          </FirstFew>
        </span>
        {test && <Command text={test} />}
      </span>
    </li>
  );
}

function describeFolded(folded: readonly StepLine[]): string {
  const unknown = folded.filter(({ outcome }) => outcome === 'unknown').length;
  const idle = folded.length - unknown;
  const words = [
    idle > 0 && counted(idle, 'step changes nothing', 'steps change nothing'),
    unknown > 0 && counted(unknown, 'is not known', 'are not known'),
  ];
  if (idle === 0) return counted(unknown, 'step is not known', 'steps are not known');
  return words.filter(Boolean).join(', ');
}

/** "via lan → gw ✖" */
function Course({ leg: { nodes, end } }: { leg: Leg }): VNode {
  return (
    <span>
      {nodes.length > 0 && <span class="muted">via </span>}
      <strong>{nodes.join(' → ')}</strong>{' '}
      {end !== 'leaves' && (
        <span class={end === 'stops' ? 'broken' : 'doubt'}>
          <Icon name={end === 'stops' ? 'close' : 'question'} />
        </span>
      )}
    </span>
  );
}

function LegSteps({ leg }: { leg: Leg }): VNode {
  const { title } = leg;
  const [showsAll, setShowsAll] = useState(false);
  const folded = leg.steps.filter(({ isFolded }) => isFolded);
  const shown = leg.steps.filter(({ isFolded }) => showsAll || !isFolded);
  const startsNode = (index: number): boolean =>
    leg.nodes.length > 1 && shown[index].node !== shown[index - 1]?.node;
  return (
    <div class="leg" role="group" aria-label={title}>
      <p>
        <span class="side">{title}</span> <Course leg={leg} />
      </p>
      <ol>
        {shown.map((line, index) => (
          <Fragment key={index}>
            {startsNode(index) && <li class="trace-node">{line.node}</li>}
            <StepRow line={line} isSure={leg.end === 'stops'} />
          </Fragment>
        ))}
      </ol>
      {folded.length > 0 && (
        <button
          type="button"
          class="fold muted"
          aria-expanded={showsAll}
          onClick={() => setShowsAll(!showsAll)}
        >
          <Icon name={showsAll ? 'chevron-up' : 'chevron-right'} /> {describeFolded(folded)}
        </button>
      )}
    </div>
  );
}

/** A connection there and back, step by step. */
export function TracePicture({ trace }: { trace: TraceView }): VNode {
  const { legs } = trace;
  const lacksReply = legs.every(
    ({ direction, end }) => direction === 'request' && end !== 'leaves',
  );
  return (
    <div class="trace" role="group" aria-label="Trace">
      {legs.map((leg, index) => (
        <LegSteps key={index} leg={leg} />
      ))}
      {lacksReply && (
        <p class="leg">
          <span class="side">reply</span> <span class="muted">not reached</span>
        </p>
      )}
    </div>
  );
}
