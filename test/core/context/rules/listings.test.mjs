// Listings that are pasted, cut, filtered or not understood.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { line } from '../../../support/core.mjs';
import { fixture } from '../../../support/files.mjs';
import { explained, lineOf, nftTable, ROUTER, saved } from '../../../support/rules.mjs';

const PUBLISHED = line({
  client: '203.0.113.9:40000',
  dialled: '198.51.100.2:8080',
  server: '172.17.0.2:80',
});
const MASQUERADED = line({
  client: '172.17.0.2:4000',
  dialled: '203.0.113.9:443',
  seenAs: '198.51.100.2:4000',
});
const listing = (form) => fixture(`rules/docker.${form}.txt`);
const under = (rules, dump = PUBLISHED) => explained(dump, { rules, ...ROUTER });
const eachLine = (change) => (text) => text.split('\n').map(change).join('\n');

describe.each(['save', 'S', 'L-v', 'nft'])('the form "%s"', (form) => {
  test.each([
    ['with CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['quoted in a mail', eachLine((text) => `> ${text}`)],
    ['indented', eachLine((text) => `    ${text}`)],
    ['with its indentation lost', eachLine((text) => text.trim())],
    ['in a fence, among prose', (text) => `The rules:\n\`\`\`\n${text}\`\`\`\nAny idea?\n`],
    ['with prose right after it', (text) => `${text}Any idea what is wrong here?\n`],
  ])('reads the same %s', (_, paste) => {
    const { verdicts, problems } = under(paste(listing(form)), PUBLISHED + MASQUERADED);
    expect({ verdicts, problems }).toEqual({ verdicts: ['agrees', 'agrees'], problems: [] });
  });

  test('survives any damage to a line', () => {
    const text = listing(form);
    const damage = fc.tuple(fc.nat(text.length), fc.nat(12), fc.string({ maxLength: 6 }));
    fc.assert(
      fc.property(damage, ([at, lost, added]) => {
        const { verdicts } = under(text.slice(0, at) + added + text.slice(at + lost));
        expect(verdicts).toHaveLength(1);
      }),
    );
  });
});

describe('a listing that lacks lines never makes an entry differ', () => {
  test.each(['save', 'nft'])('the form "%s", cut after any line', (form) => {
    const lines = listing(form).split('\n');
    for (let count = 4; count < lines.length; count++) {
      const { verdicts } = under(lines.slice(0, count).join('\n'), PUBLISHED + MASQUERADED);
      expect(verdicts, `cut after line ${count}`).not.toContain('differs');
    }
  });

  test.each(['save', 'S', 'L-v', 'nft'])('the form "%s", without its start', (form) => {
    const lines = listing(form).split('\n');
    for (let count = 1; count < lines.length - 12; count++) {
      const text = `${ROUTER.addresses}$ cat rules\n${lines.slice(count).join('\n')}`;
      expect(under(text, PUBLISHED + MASQUERADED).verdicts, `from line ${count}`).not.toContain(
        'differs',
      );
    }
  });

  const without = (pattern, text) =>
    text
      .split('\n')
      .filter((each) => !pattern.test(each))
      .join('\n');

  test.each([
    ['a grep', without(/^[^[]|172.17.0.2:80/, listing('save'))],
    [
      'a grep -v under its command',
      `$ iptables-save | grep -v 8080\n${without(/8080/, listing('save'))}`,
    ],
    ['an ellipsis', listing('save').replace(/.*8080.*/, '...')],
    ['the filter table alone', saved({ filter: ['-A FORWARD -j ACCEPT'] })],
    [
      'one chain',
      '$ iptables -t nat -S PREROUTING\n-P PREROUTING ACCEPT\n-A PREROUTING -j DOCKER\n',
    ],
    [
      'one table of nft',
      `$ nft list table ip t\n${nftTable({ prerouting: ['tcp dport 1 dnat to 10.1.0.9'] })}`,
    ],
    [
      'a warning of legacy tables',
      `# Warning: iptables-legacy tables present, use iptables-legacy-save to see them\n${without(/8080/, listing('save'))}`,
    ],
    [
      'rules with no DNAT at all, which nft may hold',
      saved({ nat: ['-A POSTROUTING -o wan -j MASQUERADE'] }),
    ],
  ])('%s', (_, rules) => {
    const [{ verdict, unknown }] = under(rules).entries;
    expect(verdict).toBe('unknown');
    expect(unknown).toBeDefined();
  });

  test('but a whole listing that lacks the rule does', () => {
    expect(under(without(/8080/, listing('save'))).verdicts).toEqual(['differs']);
  });

  test('a cut is named as a problem', () => {
    const cut = listing('save').replace(/COMMIT\n[^\n]*\n$/, '');
    expect(under(cut).problems).toMatchObject([{ code: 'rules-cut-short', file: 'rules' }]);
  });

  test('a mark that only the missing mangle table could set', () => {
    const nat = ['-A POSTROUTING -m mark --mark 0x1 -j MASQUERADE'];
    expect(under(saved({ nat }), MASQUERADED).entries).toMatchObject([
      { verdict: 'unknown', needs: 'iptables-save' },
    ]);
    const mangle = ['-A PREROUTING -p udp -j MARK --set-xmark 0x1/0x1'];
    expect(under(saved({ mangle, nat }), MASQUERADED).verdicts).toEqual(['differs']);
  });

  test('IPv4 rules say nothing of an IPv6 entry', () => {
    const dump =
      'udp 17 29 src=fd00::1 dst=fd00::2 sport=1 dport=2 src=fd00::3 dst=fd00::1 sport=2 dport=1\n';
    expect(under(listing('save'), dump).entries).toMatchObject([
      { verdict: 'unknown', needs: 'ip6tables-save' },
    ]);
  });
});

describe('syntax that is not understood', () => {
  const elsewhere = '-A PREROUTING -p tcp -m tcp --dport 9 -j DNAT --to-destination 10.1.0.9';
  const iptables = (rule) =>
    saved({ mangle: [], nat: [elsewhere, `-A PREROUTING -p tcp -m tcp --dport 8080 ${rule}`] });
  const nft = (rule) => nftTable({ prerouting: [`tcp dport 8080 ${rule}`] });

  test.each([
    ['-m geoip', iptables('-m geoip --src-cc SE -j DNAT --to-destination 172.17.0.2:80')],
    ['--fresh', iptables('-m conntrack --fresh -j DNAT --to-destination 172.17.0.2:80')],
    ['-j FULLCONENAT', iptables('-j FULLCONENAT')],
    ['172.17.x.x', iptables('-j DNAT --to-destination 172.17.x.x:80')],
    ['meta colour', nft('meta colour blue dnat to 172.17.0.2:80')],
    ['fullcone', nft('fullcone')],
    ['203.0.x.x', nft('ip saddr 203.0.x.x dnat to 172.17.0.2:80')],
  ])('%s is named, and makes unknown only what reaches it', (words, rules) => {
    const other = line({ client: '203.0.113.9:1', dialled: '198.51.100.2:22' });
    const { verdicts, problems } = under(rules, PUBLISHED + other);
    expect(verdicts).toEqual(['unknown', 'agrees']);
    expect(problems).toMatchObject([
      {
        code: 'unknown-rule-syntax',
        line: lineOf(rules, '8080'),
        message: expect.stringContaining(words),
      },
    ]);
  });

  test('an element that is not understood makes its set unknown', () => {
    const blocks =
      '\tset s {\n\t\ttype ipv4_addr\n\t\telements = { 10.0.0.1,\n\t\t\t     203.x.x.x }\n\t}\n';
    const rules = nftTable({ blocks, prerouting: ['ip saddr @s dnat to 172.17.0.2:80'] });
    const { verdicts, problems } = under(rules);
    expect(verdicts).toEqual(['unknown']);
    expect(problems).toMatchObject([{ line: lineOf(rules, '203.x') }]);
  });
});

test('past the limit, a listing is refused', () => {
  expect(() => under('-A X\n'.repeat(250_001))).toThrow('more than 250,000 rules');
});

describe.each(['save', 'S', 'nft'])('the form "%s", wrapped', (form) => {
  const byTerminal = (width) =>
    eachLine((text) => text.replaceAll(new RegExp(`(.{${width}})(?=.)`, 'g'), '$1\n'));
  const byMail = (width) =>
    eachLine((text) =>
      text.replaceAll(new RegExp(`(?=.{${width + 1}})(.{1,${width}}) `, 'g'), '$1\n'),
    );

  test.each([
    ['by a terminal', byTerminal],
    ['by a mail program', byMail],
  ])('%s reads the same at any width', (_, wrapping) => {
    for (let width = 72; width <= 110; width++) {
      const text = wrapping(width)(listing(form).replaceAll(/^#.*\n/gm, ''));
      const { verdicts, problems } = under(text, PUBLISHED + MASQUERADED);
      expect({ verdicts, problems }, text).toEqual({
        verdicts: ['agrees', 'agrees'],
        problems: [],
      });
    }
  });
});

test.each(['S', 'L-v'])('a remark in the middle of the form "%s" makes no entry differ', (form) => {
  const lines = listing(form).split('\n');
  for (let at = 1; at < lines.length; at++) {
    const text = lines.toSpliced(at, 0, 'Look at this one:').join('\n');
    expect(under(text, PUBLISHED + MASQUERADED).verdicts, text).not.toContain('differs');
  }
});
