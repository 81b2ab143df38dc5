import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { explain } from '../../../../src/api/library';
import { line } from '../../../support/core.mjs';
import { explained, ROUTER, saved } from '../../../support/rules.mjs';

const ENTRY = line({
  client: '203.0.113.9:40000',
  dialled: '198.51.100.2:80',
  server: '10.1.0.20:80',
});
const rulesFor = (match, mangle = []) =>
  saved({ mangle, nat: [`-A PREROUTING -m set ${match} -j DNAT --to-destination 10.1.0.20`] });
const asSaved = (type, elements, name = 's') =>
  [`create ${name} ${type}`, ...elements.map((each) => `add ${name} ${each}`), ''].join('\n');
function asListed(typeAndOptions, elements) {
  const [type, ...options] = typeAndOptions.split(' ');
  const head = [
    'Name: s',
    `Type: ${type}`,
    'Revision: 6',
    `Header: ${options.join(' ')}`,
    'Size in memory: 216',
    'References: 1',
  ];
  return [...head, `Number of entries: ${elements.length}`, 'Members:', ...elements, ''].join('\n');
}
const under = (sets, match = '--match-set s src', mangle = []) =>
  explained(ENTRY, { rules: rulesFor(match, mangle), sets, ...ROUTER });

describe.each([
  ['save', asSaved],
  ['list', asListed],
])('ipset %s', (_, printed) => {
  test.each([
    [
      'hash:ip family inet',
      'src',
      ['203.0.113.9 packets 1 bytes 2 comment "no nomatch here"'],
      ['203.0.113.8'],
    ],
    ['hash:ip family inet netmask 24', 'src', ['203.0.113.0'], ['203.0.112.0']],
    [
      'bitmap:ip range 203.0.113.0-203.0.113.255',
      'src',
      ['203.0.113.5-203.0.113.9'],
      ['203.0.113.10-203.0.113.20'],
    ],
    ['hash:net', 'dst', ['198.51.100.0/24'], ['203.0.113.0/24']],
    [
      'hash:net',
      'src',
      ['203.0.113.0/24 nomatch', '203.0.113.8/30'],
      ['203.0.0.0/16', '203.0.113.8/30 nomatch'],
    ],
    [
      'hash:ip,port',
      'dst,dst',
      ['198.51.100.2,tcp:80'],
      ['198.51.100.2,udp:80', '198.51.100.2,icmp:echo-request'],
    ],
    [
      'hash:ip,port,net',
      'dst,dst,src',
      ['198.51.100.2,tcp:79-81,203.0.113.0/24'],
      ['198.51.100.2,tcp:80,10.0.0.0/8'],
    ],
    ['hash:net,iface', 'src,src', ['0.0.0.0/0,wa wildcard'], ['0.0.0.0/0,lan']],
    [
      'hash:ip,mark markmask 0x000000ff',
      'src,src',
      ['203.0.113.9,0x00000000'],
      ['203.0.113.9,0x00000001'],
    ],
    ['bitmap:port range 0-65535', 'dst', ['80'], ['81']],
  ])('%s by %s', (type, sides, holding, lacking) => {
    const verdicts = (sign) =>
      [holding, lacking].flatMap((elements) => {
        const { verdicts, problems } = under(
          printed(type, elements),
          `${sign}--match-set s ${sides}`,
        );
        expect(problems).toEqual([]);
        return verdicts;
      });
    expect([verdicts(''), verdicts('! ')]).toEqual([
      ['agrees', 'differs'],
      ['differs', 'agrees'],
    ]);
  });

  test.each([
    ['of MAC addresses', printed('hash:mac', ['02:00:00:00:00:01'])],
    ['whose elements time out', printed('hash:ip timeout 600', ['203.0.113.8 timeout 5'])],
    ['with an ellipsis', `${printed('hash:ip', ['203.0.113.8'])}...\n`],
    ['through head', `$ ipset list | head\n${printed('hash:ip', ['203.0.113.8'])}`],
    ['with a masked element', printed('hash:ip', ['203.0.x.x'])],
  ])('a set %s is unknown', (_name, sets) => {
    expect(under(sets).verdicts).toEqual(['unknown']);
  });

  test('is never misread where a terminal wraps it', () => {
    const flags =
      'packets 1234567890 bytes 9876543210 comment "the office in the old town" nomatch';
    const text = printed('hash:net family inet hashsize 1024 maxelem 65536 counters comment', [
      `203.0.113.8/30 ${flags}`,
      '203.0.0.0/16',
    ]);
    const verdicts = Array.from(
      { length: 50 },
      (_width, at) =>
        under(text.replaceAll(new RegExp(`.{${60 + at}}(?=.)`, 'g'), '$&\n')).verdicts[0],
    );
    expect(new Set(verdicts)).toEqual(new Set(['differs']));
  });

  test('is unknown with a remark among its elements', () => {
    const sets = printed('hash:ip', ['203.0.113.8', '203.0.113.9']).replace(
      '113.8\n',
      '113.8\nThis is the one:\n',
    );
    expect(under(sets)).toMatchObject({
      verdicts: ['unknown'],
      problems: [{ code: 'ipset-cut-short' }],
    });
  });

  test('survives any damage', () => {
    const text = printed('hash:net,port family inet', [
      '203.0.113.0/24,tcp:80 nomatch',
      '10.0.0.0/8,udp:53',
    ]);
    fc.assert(
      fc.property(
        fc.nat(text.length),
        fc.nat(9),
        fc.string({ maxLength: 5 }),
        (at, lost, added) => {
          expect(
            under(
              asSaved('hash:ip', [], 'other') + text.slice(0, at) + added + text.slice(at + lost),
              '--match-set s src,dst',
            ).verdicts,
          ).toHaveLength(1);
        },
      ),
    );
  });
});

test('a listing that has fewer elements than it counts is unknown, and a problem', () => {
  const sets = asListed('hash:ip', ['203.0.113.8', '203.0.113.9']).replace('203.0.113.9\n', '');
  expect(under(sets)).toMatchObject({
    verdicts: ['unknown'],
    problems: [{ code: 'ipset-cut-short' }],
  });
});

test('a set that rules fill is likely to be as it was listed', () => {
  const [check] = under(asSaved('hash:ip', ['203.0.113.9']), undefined, [
    '-A PREROUTING -j SET --add-set s src',
  ]).entries;
  expect(check).toMatchObject({ verdict: 'unknown', likely: [{ dnat: { address: '10.1.0.20' } }] });
});

test("a list of sets holds what its members of the packet's family hold", () => {
  const members =
    asSaved('hash:net', ['10.0.0.0/8'], 'a') +
    asSaved('hash:ip', ['203.0.113.9'], 'b') +
    asSaved('hash:net family inet6', ['::/1'], 'c');
  const verdictWith = (...names) => under(members + asSaved('list:set size 8', names)).verdicts[0];
  expect([verdictWith('a', 'b'), verdictWith('a', 'c'), verdictWith('a', 'gone')]).toEqual([
    'agrees',
    'differs',
    'unknown',
  ]);
});

test('a set that is not listed names the command', () => {
  expect(under(asSaved('hash:ip', [], 'other')).entries).toMatchObject([{ needs: 'ipset save' }]);
});

test('anonymising keeps the verdict, and hides names and elements', async () => {
  const sets = asSaved('hash:net', ['203.0.0.0/16', '203.0.113.8/30 nomatch'], 'payroll');
  const context = Object.entries({
    rules: rulesFor('--match-set payroll src'),
    sets,
    ...ROUTER,
  }).map(([name, text]) => ({ name, text }));
  const text = ENTRY + ENTRY.replaceAll('203.0.113.9', '203.0.113.99');
  const result = await explain({ name: 'dump', text }, { context, anonymize: true });
  expect(result.entries.map(({ rules }) => rules.verdict)).toEqual(['differs', 'agrees']);
  expect(JSON.stringify(result)).not.toMatch(/payroll|203\.0\.113/);
});

test('past the limit, a listing is refused', { tags: 'large' }, () => {
  expect(() => under(`create s hash:ip\n${'add s 1\n'.repeat(1_000_001)}`)).toThrow(
    'more than 1,000,000 elements',
  );
});
