import type { ComponentChildren, VNode } from 'preact';
import type { Location, Overview } from '../../core';
import { host } from '../host';
import { usePanel } from '../panel-context';
import { Action } from './toolkit';

interface ButtonProps {
  children: ComponentChildren;
  title?: string;
  onClick: () => unknown;
}

export function LinkButton({ children, title, onClick }: ButtonProps): VNode {
  return (
    <button type="button" class="link" title={title} onClick={onClick}>
      {children}
    </button>
  );
}

export function Toggle(props: ButtonProps & { pressed: boolean }): VNode {
  const { children, title, pressed, onClick } = props;
  return (
    <button type="button" class="toggle" aria-pressed={pressed} title={title} onClick={onClick}>
      {children}
    </button>
  );
}

const shortNames = new WeakMap<Overview, Map<string, string>>();

function shortNameOf(file: string, overview: Overview | undefined): string {
  if (!overview) return file;
  const names =
    shortNames.get(overview) ?? new Map(overview.inputs.files.map((own) => [own.file, own.short]));
  shortNames.set(overview, names);
  return names.get(file) ?? file;
}

interface LineLinkProps {
  to: Location;
  children?: ComponentChildren;
  title?: string;
}

export function LineLink({ to: { file, line }, children, title }: LineLinkProps): VNode {
  const { generation, overview } = usePanel().state;
  return (
    <LinkButton
      title={title ?? `Open ${file} at line ${line}`}
      onClick={() => host.reveal({ file, line }, generation)}
    >
      {children ?? `${shortNameOf(file, overview)}:${line}`}
    </LinkButton>
  );
}

/** A shell command, which is copied and never run. */
export function Command({ text }: { text: string }): VNode {
  return (
    <span class="command">
      <code>{text}</code>
      <Action icon="copy" label="Copy Command" onClick={() => host.copy(text)} />
    </span>
  );
}
