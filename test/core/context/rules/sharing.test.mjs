import { expect, test } from 'vitest';
import { line } from '../../../support/core.mjs';
import { explained, saved } from '../../../support/rules.mjs';

const FORWARDED = '-A PREROUTING -p tcp -m tcp --dport 80 -j DNAT --to-destination 10.1.0.7:80';
const nft = (statement, helper = '') =>
  `table ip nat {\n${helper}\tchain pre {\n\t\ttype nat hook prerouting priority -100;\n\t\t${statement}\n\t}\n}\n`;

function read(text) {
  const { snapshot, problems } = explained(line(), { rules: text });
  const [rule] = snapshot.context.rules.tables[0].chains[0].rules;
  return { rule, problems };
}

test.each([
  ['iptables', saved({ nat: [FORWARDED] })],
  ['nft', nft('tcp dport 80 dnat to 10.1.0.7:80')],
])('a rule of %s in two listings is held once, with the line of each', (_, text) => {
  const [first, second] = [text, `\n\n${text}`].map((each) => read(each).rule);
  expect(second.steps).toBe(first.steps);
  expect(second.line).toBe(first.line + 2);
});

test('each listing keeps its own counter', () => {
  const packetsOf = (count) => read(saved({ nat: [`[${count}:60] ${FORWARDED}`] })).rule.packets;
  expect([3, 8].map(packetsOf)).toEqual([3, 8]);
});

test('each listing is told of a rule that is not understood', () => {
  const text = saved({ nat: ['-A PREROUTING -p tcp -m tcp --dport 8o -j ACCEPT'] });
  for (const { problems } of [read(text), read(text)])
    expect(problems.map(({ code }) => code)).toContain('unknown-rule-syntax');
});

test("a helper has the type that its own table's object gives it", () => {
  const helperOf = (type) => {
    const object = `\tct helper ours {\n\t\ttype "${type}" protocol tcp\n\t}\n`;
    return read(nft('ct helper set "ours"', object)).rule.steps[0].name;
  };
  expect(['ftp', 'sip'].map(helperOf)).toEqual(['ftp', 'sip']);
});
