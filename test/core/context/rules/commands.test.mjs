// A rule that is posted as the command that added it.
import { describe, expect, test } from 'vitest';
import { line } from '../../../support/core.mjs';
import { diagnosed } from '../../../support/diagnose.mjs';
import { explained, ROUTER, saved } from '../../../support/rules.mjs';

const ENTRY = line({
  protocol: 'udp',
  client: '203.0.113.9:40000',
  dialled: '198.51.100.2:2302',
  unreplied: true,
});
const RULE = 'PREROUTING -p udp --dport 2302 -j DNAT --to-destination 10.1.0.20';
const ADD = `iptables -t nat -A ${RULE}`;
const NFT = 'nft add rule ip nat prerouting udp dport 2302 dnat to 10.1.0.20';

/** Where the pasted rules would likely send the entry, and by which line. */
function sentBy(paste, context = {}) {
  const [{ likely, verdict }] = explained(`${paste}\n\n${ENTRY}`, {
    ...ROUTER,
    ...context,
  }).entries;
  const dnat = likely?.[0].dnat;
  return dnat && `${verdict} ${dnat.address} ${dnat.rule.line}`;
}

describe('is read as a rule that is likely, and never certain', () => {
  test.each([
    ADD,
    `sudo /sbin/${ADD}`,
    `$ sudo ${ADD} && echo done`,
    `# ${ADD}`,
    `I ran \`${ADD}\`, and then:`,
    `My forward is ${ADD}.`,
    `iptables -t nat -C ${RULE} || ${ADD}`,
    "iptables -w -I PREROUTING 1 --table nat --protocol UDP -m comment --comment 'a game' --dport 2300: \\\n    --jump DNAT --to 10.1.0.20",
    NFT,
    "sudo nft 'insert rule inet fw4 dstnat udp dport { 2302, 2303 } dnat ip to 10.1.0.20'",
    'nft add rule nat mine udp dport 2302 dnat 10.1.0.20',
  ])('%s', (paste) => {
    expect(sentBy(paste)).toBe('unknown 10.1.0.20 1');
  });

  test('-I comes before what was added earlier', () => {
    const second = (action) => `${ADD}\niptables -t nat ${action} ${RULE.replace('.20', '.21')}`;
    expect([sentBy(second('-A')), sentBy(second('-I'))]).toEqual([
      'unknown 10.1.0.20 1',
      'unknown 10.1.0.21 2',
    ]);
  });
});

test.each([
  `iptables -t nat -D ${RULE}`,
  `iptables -t nat -C ${RULE}`,
  NFT.replace('nft', 'nft -c'),
  `${ADD}\niptables: No chain/target/match by that name.`,
  `${ADD}\niptables -t nat -D ${RULE}`,
  `${ADD}\niptables -t nat -F`,
  `${NFT}\nnft delete rule ip nat prerouting handle 4`,
  `${NFT}\nnft flush ruleset`,
  `ip netns exec blue ${ADD}`,
])('is not read from %j', (paste) => {
  expect(sentBy(paste)).toBeUndefined();
});

test('gives way to a whole listing', () => {
  expect(sentBy(ADD, { rules: saved({ raw: [], filter: [] }) })).toBeUndefined();
});

test('is not taken from notes beside the dump', async () => {
  const { diagnosis } = await diagnosed({
    'dump.txt': ENTRY,
    'notes.txt': `${ROUTER.routes}${ADD}\n`,
  });
  const [{ context }] = diagnosis.investigation.snapshots;
  expect(context.network).toBeDefined();
  expect(context.rules).toBeUndefined();
});
