import type { VNode } from 'preact';
import type { FileView } from '../../core';
import { Icon } from '../controls/icon';
import { LineLink } from '../controls/links';
import { Action } from '../controls/toolkit';
import { host } from '../host';
import { usePanel } from '../panel-context';
import { useCorrect } from './corrections';

/** Leaves a file out, or takes it back. */
function RemoveAction({ name, of: key }: { name: string; of: string }): VNode {
  const { removed = [] } = usePanel().state.inputs.corrections;
  const correct = useCorrect();
  if (removed.includes(key)) {
    const restore = (): void => correct({ removed: removed.filter((other) => other !== key) });
    return <Action icon="discard" label={`Use ${name} Again`} onClick={restore} />;
  }
  const remove = (): void => correct({ removed: [...removed, key] });
  return <Action icon="close" label={`Remove ${name}`} onClick={remove} />;
}

export function RemoveInput({ name, input }: { name: string; input: number }): VNode {
  return <Action icon="close" label={`Remove ${name}`} onClick={() => host.removeInput(input)} />;
}

/** A file, with what it was taken for or why it was not used. `isFixed`: it goes only with its snapshot. */
export function FileRow({ file: view, isFixed }: { file: FileView; isFixed?: boolean }): VNode {
  const { key, file, input, found, takenFor, about, isUsed } = view;
  const remove = found ? (
    <RemoveAction name={file} of={key} />
  ) : (
    <RemoveInput name={file} input={input} />
  );
  return (
    <div class="input-row file">
      <Icon name={isUsed ? 'file' : 'circle-slash'} />
      <span class="name">
        <LineLink to={{ file, line: 1 }}>{file}</LineLink> {isUsed && takenFor}{' '}
        <span class="muted">{about}</span>
      </span>
      {!isFixed && remove}
    </div>
  );
}
