import { Fragment, type VNode } from 'preact';
import type { Detail, EntryView, FlowRow, HistoryView, RulesView, TraceView } from '../../core';
import { classes } from '../controls/classes';
import { FlushCard } from '../controls/flush-card';
import { Icon } from '../controls/icon';
import { LineLink, LinkButton } from '../controls/links';
import { counted, digits } from '../controls/numbers';
import { PartyName } from '../controls/party';
import { Said } from '../controls/said';
import { Action } from '../controls/toolkit';
import { VerdictIcon, verdictName } from '../controls/verdict';
import { host } from '../host';
import { usePanel } from '../panel-context';
import { Suspects } from '../trace/suspects';
import { TracePicture } from '../trace/trace-picture';
import { useAnswer } from '../use-answer';
import { Picture } from './picture';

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

/** An entry as conntrack prints it, with what changed marked. */
function EntryLine({ entry }: { entry: EntryView }): VNode {
  const remarks = [entry.swapped && 'the server spoke first', entry.unanswered && 'never answered'];
  return (
    <div class="line">
      <p>
        <span class="side">{entry.label}</span> <LineLink to={entry} />{' '}
        <span class="muted">{remarks.filter(Boolean).join(', ')}</span>
      </p>
      <code>
        {entry.words.map(({ text, side, changed }, index) => (
          <Fragment key={index}>
            {changed ? <mark>{text}</mark> : <span class={side}>{text}</span>}{' '}
          </Fragment>
        ))}
      </code>
    </div>
  );
}

type Item = HistoryView['items'][number];

/** Every snapshot is searched, so not for a row that the cursor only passes over. */
const RESTING_MS = 200;
const HARMFUL: readonly Item['kind'][] = ['deleted', 'picked-up', 'reset'];

function HistoryItem({ item: { kind, time, sentence, location } }: { item: Item }): VNode {
  return (
    <li class={classes(HARMFUL.includes(kind) && 'harmful')}>
      <span class="what">
        <Said sentence={sentence} />
      </span>{' '}
      <span class="muted">{time}</span> <LineLink to={location} />
    </li>
  );
}

/** What became of the selected connection over time. */
function History({ id }: { id: number }): VNode | null {
  const { generation } = usePanel().state;
  const answer = useAnswer(() => host.history(id), [id, generation], RESTING_MS);
  const { items = [], unlisted = 0 } = answer?.id === id ? answer : {};
  // One sighting is the entry itself.
  if (items.length < 2) return null;
  return (
    <div class="history">
      <p class="side">History</p>
      <ol aria-label="History">
        {items.map((item, index) => (
          <HistoryItem key={index} item={item} />
        ))}
      </ol>
      {unlisted > 0 && <p class="muted">and {digits(unlisted)} more, further from this moment</p>}
    </div>
  );
}

const VERDICTS: Readonly<Record<RulesView['verdict'], { icon: string; tone: string }>> = {
  // No tick: a rule can be followed and still be wrong.
  agrees: { icon: 'law', tone: 'muted' },
  differs: { icon: 'warning', tone: 'changed' },
  unknown: { icon: 'question', tone: 'at-risk' },
};

/** What the node's rules say of an entry, with a link to each deciding line. */
function RulesLine({ rules: { verdict, sentence, lines } }: { rules: RulesView }): VNode {
  const { icon, tone } = VERDICTS[verdict];
  return (
    <div class="rules iconed">
      <span class={tone} role="img" aria-label={`rules == ${verdict}`}>
        <Icon name={icon} />
      </span>
      <div>
        <p>
          <Said sentence={sentence} />
        </p>
        <p class="links">
          {lines.map((line) => (
            <LineLink key={`${line.file}:${line.line}`} to={line} />
          ))}
        </p>
      </div>
    </div>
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
