import type { VNode } from 'preact';
import type { Suspect } from '../../core';
import { FirstFew } from '../controls/first-few';
import { Command } from '../controls/links';
import { Said } from '../controls/said';

const FEW = 3;

/** What may be wrong, the likeliest first, each with the read-only command that tells. */
export function Suspects({ suspects }: { suspects: readonly Suspect[] }): VNode | null {
  if (suspects.length === 0) return null;
  return (
    <div class="suspects" role="group" aria-label="Suspects">
      <p class="side">Suspects, and the command that tells</p>
      <FirstFew items={suspects} few={FEW}>
        {({ sentence, test }, index) => (
          <p key={index} class="suspect">
            <span class="muted">{index + 1}.</span>
            <span>
              <Said sentence={sentence} /> <Command text={test} />
            </span>
          </p>
        )}
      </FirstFew>
    </div>
  );
}
