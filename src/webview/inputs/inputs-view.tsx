import type { ComponentChildren, VNode } from 'preact';
import type { FileView, InputsOverview, Overview, Track } from '../../core';
import { FirstFew } from '../controls/first-few';
import { Icon } from '../controls/icon';
import { LineLink, LinkButton } from '../controls/links';
import { counted } from '../controls/numbers';
import { host } from '../host';
import { usePanel } from '../panel-context';
import { useCorrect } from './corrections';
import { FileRow, RemoveInput } from './file-row';
import { InputsBar } from './inputs-bar';
import { SnapshotRow } from './snapshot-row';
import { useDrafts, type Drafts } from './use-drafts';

const FEW = 20;

function Group({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <div class="input-group" role="group" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

function Problems({ problems }: Pick<InputsOverview, 'problems'>): VNode | null {
  if (problems.length === 0) return null;
  return (
    <Group title="Problems">
      <FirstFew items={problems} few={FEW}>
        {(problem, index) => (
          <p key={index} class="iconed">
            <span class="changed">
              <Icon name="warning" />
            </span>
            <span>
              {problem.line ? <LineLink to={{ ...problem, line: problem.line }} /> : problem.file}{' '}
              {problem.message}
            </span>
          </p>
        )}
      </FirstFew>
    </Group>
  );
}

function Files({ title, files }: { title: string; files: FileView[] }): VNode | null {
  if (files.length === 0) return null;
  return (
    <Group title={title}>
      <FirstFew items={files} few={FEW}>
        {(file) => <FileRow key={file.key} file={file} />}
      </FirstFew>
    </Group>
  );
}

function NodeSnapshots(props: { track: Track; files: FileView[]; drafts: Drafts }): VNode {
  const { track, files, drafts } = props;
  const { node, snapshots } = track;
  return (
    <Group title={`${node}: ${counted(snapshots.length, 'snapshot')}`}>
      <FirstFew items={snapshots} few={FEW}>
        {(snapshot, index) => (
          <SnapshotRow
            key={snapshot.key}
            snapshot={snapshot}
            earlier={snapshots[index - 1]}
            later={snapshots[index + 1]}
            files={files.filter((file) => file.snapshot === snapshot.key)}
            drafts={drafts}
          />
        )}
      </FirstFew>
    </Group>
  );
}

/** A removed snapshot has no row of its own any more. */
function RemovedSnapshots({ files }: { files: FileView[] }): VNode | null {
  const { removed = [], removedSnapshots = [] } = usePanel().state.inputs.corrections;
  const correct = useCorrect();
  const hasRow = (key: string): boolean => files.some((file) => file.key === key);
  if (removedSnapshots.length === 0 && removed.every(hasRow)) return null;
  return (
    <LinkButton onClick={() => correct({ removed: [], removedSnapshots: [] })}>
      Use all that was removed again
    </LinkButton>
  );
}

function Sorted({ overview, drafts }: { overview: Overview; drafts: Drafts }): VNode {
  const { files, problems } = overview.inputs;
  const shared = files.filter(({ isUsed, snapshot }) => isUsed && snapshot === undefined);
  return (
    <>
      <RemovedSnapshots files={files} />
      <Problems problems={problems} />
      {overview.tracks.map((track) => (
        <NodeSnapshots key={track.node} track={track} files={files} drafts={drafts} />
      ))}
      <Files title="Logs and shared files" files={shared} />
      <Files title="Not used" files={files.filter(({ isUsed }) => !isUsed)} />
    </>
  );
}

/** The inputs that have no row as a file: folders and archives, or all if nothing was read. */
function Given(): VNode | null {
  const { names, overview } = usePanel().state;
  const hasRow = (input: number): boolean =>
    overview?.inputs.files.some((file) => file.input === input && !file.found) ?? false;
  const inputs = [...names.keys()].filter((input) => !hasRow(input));
  if (inputs.length === 0) return null;
  return (
    <Group title={overview ? 'Folders and archives' : 'Files'}>
      {inputs.map((input) => (
        <div key={input} class="input-row file">
          <Icon name={overview ? 'folder' : 'file'} />
          <span class="name">{names[input]}</span>
          <RemoveInput name={names[input]} input={input} />
        </div>
      ))}
    </Group>
  );
}

/** Every file with what it was taken for, and the means to correct that. */
export function InputsView(): VNode {
  const { overview, names } = usePanel().state;
  const drafts = useDrafts();
  return (
    <section class="inputs-view" aria-label="Inputs">
      {overview && <InputsBar overview={overview} drafts={drafts} />}
      <div class="input-list" tabIndex={0}>
        {overview && <Sorted overview={overview} drafts={drafts} />}
        <Given />
        {names.length === 0 && (
          <LinkButton onClick={() => host.act('addFiles')}>Add files to start with</LinkButton>
        )}
      </div>
    </section>
  );
}
