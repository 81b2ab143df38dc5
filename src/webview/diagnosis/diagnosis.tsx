import type { ComponentChildren, VNode } from 'preact';
import type { DiagnosisView, FindingOverview } from '../../core';
import { ToneIcon } from '../controls/icon';
import { LineLink } from '../controls/links';
import { counted } from '../controls/numbers';
import { Said, Sentences } from '../controls/said';
import { Action } from '../controls/toolkit';
import { host } from '../host';
import { Caveats, isHarm, NextStep } from '../summary/conclusion';
import type { Section } from '../summary/sections';
import { Suspects } from '../trace/suspects';
import { Checks, checksTitle, CollectTheRest } from './checks';
import { Finding, FindingLinks, Grounds, Next } from './finding';

/** The cause, first. */
export function Cause({
  diagnosis,
  children,
}: {
  diagnosis: DiagnosisView;
  children?: ComponentChildren;
}): VNode {
  const { tone, conclusion, reservations, caveats, paragraph, first, suspects, collect } =
    diagnosis;
  const next = diagnosis.next ?? (first && { sentence: first.next });
  return (
    <div class="conclusion iconed" role="status">
      <ToneIcon tone={tone} />
      <div>
        <p class="headline">
          <Said sentence={conclusion} />
        </p>
        {reservations.length > 0 && (
          <p>
            <Sentences sentences={reservations} />
          </p>
        )}
        <Suspects suspects={suspects} />
        {!isHarm(tone) && <Caveats caveats={caveats} />}
        {(suspects.length === 0 || isHarm(tone)) && <NextStep next={next} />}
        {first && <FindingLinks finding={first} />}
        {children}
        {first?.severity !== 'warning' && <CollectTheRest commands={collect} />}
      </div>
      <Action icon="copy" label="Copy Conclusion" onClick={() => host.copy(paragraph)} />
    </div>
  );
}

function findingsSection(id: string, title: string, findings: FindingOverview[]): Section | false {
  const content = findings.map((finding) => <Finding key={finding.index} finding={finding} />);
  return findings.length > 0 && { id, title, content };
}

function Told({ told }: Pick<DiagnosisView, 'told'>): VNode[] {
  return told.map((entry) => (
    <p key={`${entry.file}:${entry.line}`}>
      <Said sentence={entry.sentence} /> <LineLink to={entry} />
    </p>
  ));
}

/** All of a diagnosis but its cause. */
export function diagnosisSections(diagnosis: DiagnosisView): (Section | false | undefined)[] {
  const { first, warnings, notes, told, checks, suspects, tone } = diagnosis;
  const grounds = first && (
    <>
      <Grounds finding={first} />
      {suspects.length > 0 && !isHarm(tone) && <Next finding={first} />}
    </>
  );
  return [
    findingsSection('warnings', counted(warnings.length, 'more warning'), warnings),
    findingsSection(
      'notes',
      counted(notes.length, first?.severity === 'info' ? 'more note' : 'note'),
      notes,
    ),
    told.length > 0 && { id: 'told', title: 'Each entry in words', content: <Told told={told} /> },
    grounds && { id: 'evidence', title: 'Evidence', content: grounds },
    { id: 'checks', title: checksTitle(checks), content: <Checks diagnosis={diagnosis} /> },
  ];
}
