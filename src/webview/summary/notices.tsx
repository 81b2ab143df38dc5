import type { ComponentChildren, VNode } from 'preact';
import type { Overview } from '../../core';
import { Icon } from '../controls/icon';
import { LinkButton } from '../controls/links';
import { counted, digits } from '../controls/numbers';
import { host } from '../host';
import { usePanel } from '../panel-context';

function Notice({ icon, children }: { icon: string; children: ComponentChildren }): VNode {
  return (
    <p class="note iconed">
      <span class={icon === 'warning' ? 'changed' : 'muted'}>
        <Icon name={icon} />
      </span>
      <span>{children}</span>
    </p>
  );
}

function Selections(): VNode[] {
  const { inputs, names } = usePanel().state;
  return inputs.files.flatMap(({ lines }, input) => {
    if (!lines) return [];
    return (
      <Notice key={input} icon="list-selection">
        Only the selected lines of {names[input]} were read: {lines.map(digits).join(' to ')}.{' '}
        <LinkButton onClick={() => host.readWhole(input)}>Read the whole file</LinkButton>
      </Notice>
    );
  });
}

function Unread({ overview: { inputs } }: { overview: Overview }): VNode | null {
  const { change } = usePanel();
  const unused = inputs.files.filter(({ isUsed }) => !isUsed).length;
  const { length } = inputs.problems;
  if (unused + length === 0) return null;
  const counts = [
    length > 0 && `${counted(length, 'problem')} with the inputs`,
    unused > 0 && `${counted(unused, 'file')} not used`,
  ];
  return (
    <Notice icon={length > 0 ? 'warning' : 'info'}>
      <LinkButton onClick={() => change({ showsInputs: true })}>
        {counts.filter(Boolean).join('; ')}
      </LinkButton>
    </Notice>
  );
}

/** Corrections to a folder outlive its panel, so they must not act unseen. */
function Corrected({ overview }: { overview: Overview }): VNode | null {
  const { settings, corrections } = usePanel().state.inputs;
  const { times = {}, nodes = {}, order = [], removed = [], removedSnapshots = [] } = corrections;
  const kinds = [
    Object.keys(nodes).length > 0 && 'nodes',
    (Object.keys(times).length > 0 || [settings.timezone, settings.year].some(Boolean)) && 'times',
    order.length > 0 && 'order',
    removed.length + removedSnapshots.length > 0 && 'what is left out',
  ].filter(Boolean);
  if (kinds.length === 0 || !overview.inputs.files.some(({ found }) => found)) return null;
  const { node, namespace } = settings;
  return (
    <Notice icon="edit">
      You corrected: {kinds.join(', ')}.{' '}
      <LinkButton onClick={() => host.correct({ settings: { node, namespace }, corrections: {} })}>
        Forget the corrections
      </LinkButton>
    </Notice>
  );
}

/** Whatever makes the result less than the user may think it is. */
export function Notices({ overview }: { overview: Overview }): VNode {
  const { note } = usePanel().state;
  return (
    <div class="notices">
      {overview.lack && <Notice icon="warning">{overview.lack}</Notice>}
      <Selections />
      <Unread overview={overview} />
      <Corrected overview={overview} />
      {note && (
        <p class="note sample iconed muted">
          <Icon name="info" />
          {note}
        </p>
      )}
    </div>
  );
}
