import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { BareView, FindingOverview, Overview, TraceView } from '../../core';
import type { Mistake } from '../../protocol/worker-api';
import { classes } from '../controls/classes';
import { FirstFew } from '../controls/first-few';
import { Icon, ToneIcon, type Tone } from '../controls/icon';
import { LineLink, LinkButton } from '../controls/links';
import { digits } from '../controls/numbers';
import { PartyName } from '../controls/party';
import { Said } from '../controls/said';
import { Action } from '../controls/toolkit';
import { Underline } from '../controls/underline';
import { host } from '../host';
import { usePanel } from '../panel-context';
import { useAnswer } from '../use-answer';
import { Suspects } from './suspects';
import { TracePicture } from './trace-picture';

const TYPING_PAUSE_MS = 200;
const FEW_CONNECTIONS = 8;
const EXAMPLE = 'tcp 10.0.1.5 > 10.96.0.10:443';

const TONES: Readonly<Record<TraceView['verdict'], Tone>> = {
  passes: 'clear',
  stops: 'broken',
  partly: 'flagged',
  unknown: 'doubt',
};

function FlowBox({ flow, mistake }: { flow: string; mistake: Mistake | undefined }): VNode {
  const { change } = usePanel();
  const input = useRef<HTMLInputElement>(null);
  const isEmpty = flow === '';
  useEffect(() => {
    if (isEmpty) input.current?.focus();
  }, [isEmpty]);
  return (
    <div class={classes('filter', mistake && 'invalid')}>
      <Icon name="milestone" />
      <input
        ref={input}
        type="text"
        aria-label="Connection"
        aria-invalid={mistake !== undefined}
        placeholder={EXAMPLE}
        spellcheck={false}
        value={flow}
        onInput={({ currentTarget }) =>
          change({ showsTrace: true, traced: { flow: currentTarget.value } })
        }
      />
      <div class="overlay" aria-hidden="true">
        {mistake && <Underline text={flow} mistake={mistake} />}
      </div>
    </div>
  );
}

/** `isTold`: the conclusion above is about this connection. */
function Traced({ trace, isTold }: { trace: TraceView; isTold: boolean }): VNode {
  const { client, dialled, verdict, sentence, remedy, suspects } = trace;
  const isRepeat = isTold && verdict === 'stops';
  return (
    <>
      {!isRepeat && (
        <div class="iconed verdict" role="status">
          <ToneIcon tone={TONES[verdict]} />
          <p>
            <Said sentence={sentence} />
          </p>
        </div>
      )}
      <p>
        <PartyName party={client} /> <span class="muted">asks for</span>{' '}
        <PartyName party={dialled} />
      </p>
      <TracePicture trace={trace} />
      {remedy && !isRepeat && (
        <p>
          <strong>To let it pass:</strong> <Said sentence={remedy} />
        </p>
      )}
      <Suspects suspects={suspects} />
    </>
  );
}

function BareConnection({ bare, isChosen }: { bare: BareView; isChosen: boolean }): VNode {
  const { change } = usePanel();
  const { flow } = bare;
  return (
    <p class="bare" aria-current={isChosen}>
      <LinkButton title="Trace it" onClick={() => change({ showsTrace: true, traced: { flow } })}>
        {flow}
      </LinkButton>{' '}
      <span class="muted">{bare.state}</span> <LineLink to={bare} />
    </p>
  );
}

/** The connections of the findings that only a socket shows, and so no list of entries. */
function BareConnections({ findings, flow }: { findings: FindingOverview[]; flow: string }): VNode {
  const listed = findings.flatMap(({ bare }) => bare);
  const count = findings.reduce((sum, { bareCount }) => sum + bareCount, 0);
  return (
    <div class="bare-list" role="group" aria-label="Connections with no entry" tabIndex={0}>
      <p class="side">
        With no entry: {count > listed.length && `${digits(listed.length)} of `}
        {digits(count)}
      </p>
      <FirstFew items={listed} few={FEW_CONNECTIONS}>
        {(bare, index) => <BareConnection key={index} bare={bare} isChosen={bare.flow === flow} />}
      </FirstFew>
    </div>
  );
}

function findingsWithBare({ diagnosis }: Overview): FindingOverview[] {
  const { first, warnings = [], notes = [] } = diagnosis ?? {};
  return [...(first ? [first] : []), ...warnings, ...notes].filter(({ bare }) => bare.length > 0);
}

/** The trace of any connection, whether or not it has an entry. It takes the place of the list. */
export function TracePane({ overview }: { overview: Overview }): VNode {
  const { state, view, change } = usePanel();
  const findings = findingsWithBare(overview);
  const first = overview.diagnosis?.first;
  const request = view.traced ?? { flow: first?.flow ?? '' };
  const { flow } = request;
  const isTold = [first, ...(first?.bare ?? [])].some((own) => own?.flow === flow);
  const answered = useAnswer(
    async () => ({ flow, answer: flow.trim() ? await host.trace(request) : undefined }),
    [JSON.stringify(request), state.generation],
    TYPING_PAUSE_MS,
  );
  // The trace of an earlier text must not pass for that of this one.
  const answer = answered?.flow === flow ? answered.answer : undefined;
  const mistake = answer && 'mistake' in answer ? answer.mistake : undefined;
  return (
    <section class="trace-pane" aria-label="Trace Connection">
      <div class="toolbar">
        {overview.shown && (
          <Action
            icon="arrow-left"
            label="Back to the List"
            showLabel
            onClick={() => change({ showsTrace: false })}
          />
        )}
        <FlowBox flow={flow} mistake={mistake} />
      </div>
      <div class={classes('panes', findings.length === 0 && 'list-only')}>
        <div class="detail" tabIndex={0}>
          {flow.trim() === '' && (
            <p class="muted">
              Type a protocol, a client and a server, such as <code>{EXAMPLE}</code>. The name of a
              node, a pod or a Service will do for an address.
            </p>
          )}
          {mistake && (
            <p class="iconed" role="alert">
              <ToneIcon tone="broken" /> {mistake.message}
            </p>
          )}
          {answer && 'legs' in answer && <Traced trace={answer} isTold={isTold} />}
        </div>
        {findings.length > 0 && <BareConnections findings={findings} flow={flow} />}
      </div>
    </section>
  );
}
