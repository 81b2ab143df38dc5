import type { VNode } from 'preact';
import type { Detail, FlowRow, TraceView } from '../../core';
import { FlushCard } from '../controls/flush-card';
import { LinkButton } from '../controls/links';
import { counted } from '../controls/numbers';
import { PartyName } from '../controls/party';
import { Said } from '../controls/said';
import { Action } from '../controls/toolkit';
import { VerdictIcon, verdictName } from '../controls/verdict';
import { host } from '../host';
import { usePanel } from '../panel-context';
import { Suspects } from '../trace/suspects';
import { TracePicture } from '../trace/trace-picture';
import { EntryLine } from './entry-line';
import { History } from './history';
import { Picture } from './picture';
import { RulesLine } from './rules-line';

type Heading = FlowRow & { kind: 'group' };

function GroupSummary({ heading }: { heading: Heading }): VNode {
  return (
    <>
      <p>
        <VerdictIcon verdict={heading.worst} />{' '}
        <strong>
          <PartyName party={{ name: heading.name, address: heading.service }} />
        </strong>{' '}
        <span class="muted">{heading.zone}</span>
      </p>
      <p>The listed flows to this service: {heading.counts}.</p>
      <p class="muted">Select one of them to see its entries.</p>
    </>
  );
}

/** A marked stop speaks for itself, and the suspects under the conclusion are not told again. */
function Traced({ trace }: { trace: TraceView }): VNode {
  const { verdict, sentence, legs, suspects } = trace;
  const told = usePanel().state.overview?.diagnosis?.suspects ?? [];
  const isMarked = verdict === 'stops' && legs.some(({ end }) => end === 'stops');
  return (
    <>
      <TracePicture trace={trace} />
      {!isMarked && (
        <p>
          <Said sentence={sentence} />
        </p>
      )}
      <Suspects suspects={suspects.filter(({ test }) => told.every((own) => own.test !== test))} />
    </>
  );
}

function Connection({ detail }: { detail: Detail }): VNode {
  const { state } = usePanel();
  const { id, verdict, summary, notes, entries, flushes, moreFlushes, deleteCommand } = detail;
  return (
    <>
      <div class="detail-head">
        <p>
          {verdict && (
            <>
              <VerdictIcon verdict={verdict} /> <strong>{verdictName(verdict)}.</strong>{' '}
            </>
          )}
          {summary}
        </p>
        <Action icon="copy" label="Copy as Markdown" onClick={() => host.copyMarkdown(id)} />
      </div>
      {detail.trace ? <Traced trace={detail.trace} /> : <Picture detail={detail} />}
      {detail.rules && <RulesLine rules={detail.rules} />}
      {notes.length > 0 && <p class="muted">{notes.join(' ')}</p>}
      {state.overview?.hasHistory && <History id={id} />}
      {entries.map((entry, index) => (
        <EntryLine key={index} entry={entry} />
      ))}
      {flushes.map((flush) => (
        <FlushCard key={flush.index} flush={flush} />
      ))}
      {moreFlushes > 0 && (
        <p class="muted">
          and {counted(moreFlushes, 'earlier or weaker flush', 'earlier or weaker flushes')}
        </p>
      )}
      {deleteCommand && (
        <p>
          <LinkButton
            title={`${deleteCommand}\nIt is copied, never run.`}
            onClick={() => host.copy(deleteCommand)}
          >
            Copy the command that deletes {verdict ? 'the stalled' : 'this'} entry
          </LinkButton>
        </p>
      )}
    </>
  );
}

interface Props {
  detail: Detail | undefined;
  /** Set while the cursor is on a group's heading. */
  heading: Heading | undefined;
}

function Content({ detail, heading }: Props): VNode {
  if (heading) return <GroupSummary heading={heading} />;
  if (detail) return <Connection detail={detail} />;
  return <p class="muted">Select a row to see its details.</p>;
}

export const DetailPane = (props: Props): VNode => (
  <section class="detail" aria-label="Details" tabIndex={0}>
    <Content {...props} />
  </section>
);
