import { Fragment, type VNode } from 'preact';
import type { Party, ShownNat } from '../../core';

export const partyText = ({ name, address }: Party): string =>
  name ? `${name} ${address}` : address;

/** The name and the port come first, as a narrow row cuts off the rest. */
export function PartyName({ party: { name, address, parts } }: { party: Party }): VNode {
  if (!name) return <>{address}</>;
  return (
    <>
      {name}
      {parts && `:${parts.port}`} <span class="muted">{parts?.host ?? address}</span>
    </>
  );
}

/** The pods of one Deployment share their namespace, and the hash in the middle of their names. */
const REPLICA = /^(?:.*\/)?(.+)-[b-df-hj-np-tv-z\d]{8,10}-([b-df-hj-np-tv-z\d]{5})$/;

/** For a column. Names and addresses differ at their ends, so it is the start that is cut off. */
export function BriefParty({ party: { name, address, parts } }: { party: Party }): VNode {
  const port = parts ? `:${parts.port}` : '';
  return (
    <span class="tail">
      <bdi>{name ? name.replace(REPLICA, '$1…$2') + port : address}</bdi>
    </span>
  );
}

export function translationsText(translations: readonly ShownNat[]): string {
  return translations.map(({ kind, to }) => `${kind} → ${partyText(to)}`).join(', ');
}

export function Translations({ translations }: { translations: readonly ShownNat[] }): VNode[] {
  return translations.map(({ kind, to }, index) => (
    <Fragment key={kind}>
      {index > 0 && ', '}
      {kind} → <PartyName party={to} />
    </Fragment>
  ));
}
