import type { VNode } from 'preact';
import type { Overview } from '../../core';
import { ToneIcon } from '../controls/icon';
import { LinkButton } from '../controls/links';
import { TextField } from '../controls/text-field';
import { Action, Button } from '../controls/toolkit';
import { host } from '../host';
import { usePanel } from '../panel-context';
import type { Drafts } from './use-drafts';

const FILE_TIMES_CAVEAT = 'These are right only if the files were not copied or edited since';

/** What holds for all the inputs, and the buttons that apply what was typed. */
export function InputsBar({ overview, drafts }: { overview: Overview; drafts: Drafts }): VNode {
  const { change } = usePanel();
  const untimed = overview.tracks.flatMap(({ snapshots }) => snapshots).filter(({ time }) => !time);

  const fillInFileTimes = async (): Promise<void> => {
    const modified = Object.entries(await host.modifiedTimes());
    const wanted = modified.filter(([key]) => untimed.some((snapshot) => snapshot.key === key));
    drafts.type('times', Object.fromEntries(wanted));
  };
  const field = (setting: 'timezone' | 'year', label: string, placeholder: string): VNode => (
    <label class={setting}>
      {label}{' '}
      <TextField
        label={`${label}, if not printed`}
        value={drafts.typed.settings[setting] ?? ''}
        placeholder={placeholder}
        onInput={(text) => drafts.type('settings', { [setting]: text })}
        onEnter={drafts.apply}
      />
    </label>
  );
  return (
    <div class="form inputs-bar">
      {overview.shown && (
        <Action
          icon="arrow-left"
          label="Back to the List"
          showLabel
          onClick={() => change({ showsInputs: false, showsTrace: false })}
        />
      )}
      {field('timezone', 'Time zone', 'if not printed')}
      {field('year', 'Year', 'YYYY')}
      {untimed.length > 0 && (
        <LinkButton title={FILE_TIMES_CAVEAT} onClick={fillInFileTimes}>
          Fill in the files' modification times
        </LinkButton>
      )}
      {drafts.isChanged && (
        <span class="actions">
          <Button primary onClick={drafts.apply}>
            Apply
          </Button>
          <Button onClick={drafts.discard}>Discard</Button>
        </span>
      )}
      {drafts.mistake && (
        <p class="iconed refusal" role="alert">
          <ToneIcon tone="broken" /> {drafts.mistake}
        </p>
      )}
    </div>
  );
}
