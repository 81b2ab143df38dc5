import type { VNode } from 'preact';
import type { FileView, SnapshotView } from '../../core';
import { TextField } from '../controls/text-field';
import { Action } from '../controls/toolkit';
import { usePanel } from '../panel-context';
import { useCorrect, useSwap } from './corrections';
import { FileRow } from './file-row';
import type { Drafts } from './use-drafts';

const TIME_SOURCES = {
  user: 'typed',
  file: 'from its files',
  entries: 'from its entries',
  interval: 'estimated',
};

interface Props {
  snapshot: SnapshotView;
  /** Its neighbours on its node. */
  earlier?: SnapshotView;
  later?: SnapshotView;
  /** The files that serve this snapshot alone. */
  files: readonly FileView[];
  drafts: Drafts;
}

/** One snapshot with its node, its time, its place in the order and its files. */
export function SnapshotRow({ snapshot, earlier, later, files, drafts }: Props): VNode {
  const { key, label, title, node, time, size } = snapshot;
  const swap = useSwap();
  const correct = useCorrect();
  const { removedSnapshots = [] } = usePanel().state.inputs.corrections;
  const isOneFile = files.length === 1 && files[0].key === key;
  const field = (group: 'nodes' | 'times', name: string, placeholder: string): VNode => (
    <TextField
      label={`${name} of ${label}`}
      value={drafts.typed[group][key] ?? ''}
      placeholder={placeholder}
      onInput={(text) => drafts.type(group, { [key]: text })}
      onEnter={drafts.apply}
    />
  );
  const knownTime = time && `${time.text} (${TIME_SOURCES[time.from]})`;
  return (
    <div class="snapshot" role="group" aria-label={label}>
      <div class="input-row">
        <span class="name" title={label}>
          <strong>{title}</strong> <span class="muted">{size ?? 'no dump'}</span>
        </span>
        <label class="node-field">Node {field('nodes', 'Node', node)}</label>
        <label class="time-field">
          Time {field('times', 'Time', knownTime ?? 'YYYY-MM-DD hh:mm:ss UTC')}
        </label>
        <span class="actions">
          <Action
            icon="arrow-up"
            label={`Move ${label} Earlier`}
            disabled={!earlier}
            onClick={() => earlier && swap(earlier, snapshot)}
          />
          <Action
            icon="arrow-down"
            label={`Move ${label} Later`}
            disabled={!later}
            onClick={() => later && swap(snapshot, later)}
          />
          {!isOneFile && (
            <Action
              icon="close"
              label={`Remove the snapshot ${label}`}
              onClick={() => correct({ removedSnapshots: [...removedSnapshots, key] })}
            />
          )}
        </span>
      </div>
      {files.map((file) => (
        <FileRow
          key={file.key}
          file={file}
          isFixed={!isOneFile && size !== undefined && file.key === key}
        />
      ))}
    </div>
  );
}
