import type { VNode } from 'preact';
import type { FindingOverview, FindingListing } from '../../core';
import { FLAGGED_VERDICTS } from '../../protocol/saved-state';
import { FirstFew } from '../controls/first-few';
import { FlushCard } from '../controls/flush-card';
import { Icon } from '../controls/icon';
import { LineLink, LinkButton } from '../controls/links';
import { digits } from '../controls/numbers';
import { Said } from '../controls/said';
import { host } from '../host';
import { usePanel } from '../panel-context';

const FEW_LINES = 2;
const FEW_LISTINGS = 3;

function ListThese({ listing }: { listing: FindingListing }): VNode {
  const { state, narrow } = usePanel();
  const { keys, filter, count, where } = listing;
  const list = (): void => {
    narrow({ filter, verdicts: FLAGGED_VERDICTS, replySource: false, flush: undefined });
    if (String(keys) !== String(state.overview?.shown?.keys)) void host.focus(keys);
  };
  return (
    <LinkButton onClick={list}>
      {count === 1 ? 'List this one' : `List these ${digits(count)}`}
      {where && ` ${where}`}
    </LinkButton>
  );
}

function TraceThese({ flow, count }: { flow: string; count: number }): VNode {
  const { change } = usePanel();
  const these = count === 1 ? 'the one with no entry' : `the ${digits(count)} with no entry`;
  return (
    <LinkButton onClick={() => change({ traced: { flow }, showsTrace: true, showsInputs: false })}>
      Trace {count === 0 ? 'such a connection' : these}
    </LinkButton>
  );
}

/** What shows a finding, and what can be done about it. */
export function FindingLinks({ finding }: { finding: FindingOverview }): VNode {
  const { index, evidence, listings, flow, bareCount, hasFix } = finding;
  return (
    <p class="links">
      <FirstFew items={evidence.filter(({ isCited }) => !isCited)} few={FEW_LINES}>
        {(line) => <LineLink key={`${line.file}:${line.line}`} to={line} title={line.why} />}
      </FirstFew>
      <span class="links doings">
        <FirstFew items={listings} few={FEW_LISTINGS}>
          {(listing) => <ListThese key={String(listing.keys)} listing={listing} />}
        </FirstFew>
        {flow && <TraceThese flow={flow} count={bareCount} />}
        {hasFix && (
          <LinkButton
            title="Copies the commands that delete these entries and no others. Nothing is run."
            onClick={() => host.copyFix(index)}
          >
            Copy the fix
          </LinkButton>
        )}
      </span>
    </p>
  );
}

export const Next = ({ finding }: { finding: FindingOverview }): VNode => (
  <p class="next">
    <strong>Next:</strong> <Said sentence={finding.next} />
  </p>
);

/** Why each line is evidence, the symptoms that the finding explains, and its flushes. */
export function Grounds({ finding }: { finding: FindingOverview }): VNode {
  const { evidence, symptoms, flushes } = finding;
  return (
    <div class="grounds">
      {evidence.map((line) => (
        <p key={`${line.file}:${line.line}`}>
          <LineLink to={line} /> {line.why}
        </p>
      ))}
      {symptoms.map((symptom, index) => (
        <p key={index}>
          <span class="muted">It explains this too:</span> <Said sentence={symptom} />
        </p>
      ))}
      {flushes.map((flush) => (
        <FlushCard key={flush.index} flush={flush} />
      ))}
    </div>
  );
}

export function Finding({ finding }: { finding: FindingOverview }): VNode {
  const { severity, code, sentence } = finding;
  return (
    <div class="finding iconed">
      <span class={severity === 'warning' ? 'changed' : 'at-risk'} role="img" aria-label={severity}>
        <Icon name={severity} />
      </span>
      <div>
        <p>
          <Said sentence={sentence} /> <span class="muted">{code}</span>
        </p>
        <FindingLinks finding={finding} />
        <Next finding={finding} />
        <Grounds finding={{ ...finding, evidence: [] }} />
      </div>
    </div>
  );
}
