import { expect, test } from 'vitest';
import { DNS_RULE, GATEWAY, WEB_RULE } from '../support/gateway.mjs';
import { recorded } from '../support/ovn.mjs';
import { fromExplorer, paste, saveScreenshot, textOf, useVsCode } from '../support/vscode.mjs';

const { 'dump.txt': dump, ...databases } = recorded('stale-backend', /^(?:dump|ovn-appctl|ovnnb)/);
const entries = ['172.30.141.239,sport=40309', '172.30.0.10,sport=33296', 'zone=64000'].map(
  (text) => `${dump.split('\n').find((line) => line.includes(text))}\n`,
);
const BALANCER_LINE = 36;

const vscode = useVsCode({
  ...GATEWAY,
  'incident/gw/ct.txt': GATEWAY['after.txt'],
  'incident/names/hosts': GATEWAY.hosts,
  'ovn/conntrack.txt': entries.join(''),
  ...Object.fromEntries(Object.entries(databases).map(([name, text]) => [`ovn/${name}`, text])),
});

test('a lens on a NAT rule lists its entries, with no dump open', async () => {
  const { workbench } = vscode;
  const { page } = workbench;
  await workbench.open('iptables-save.txt');
  const lenses = page.locator('.codelens-decoration');
  await textOf(lenses).toMatch(/1 entry in after.txt with another translation/);
  // VS Code first draws the lenses that it remembers, as text that cannot be clicked.
  await lenses.locator('a', { hasText: '2 entries in after.txt' }).click();
  await textOf(page.locator('.peekview-widget .ref-tree')).toMatch(/(?:ESTABLISHED[^]*){2}/);
  await saveScreenshot(workbench, 'lens on a rule');
});

test("a hover tells the entry with its names, and leads to its rule's line", async () => {
  const { workbench } = vscode;
  await workbench.open('after.txt');
  await textOf(workbench.editor('after.txt').locator('.view-lines')).toMatch(
    /src=10.0.1.2\s*laptop\s*dst=10.96.0.1\s*shop.*DNAT → 10.0.2.5:8080 \(web-1\)/,
  );
  await workbench.hover(3, 'udp', /today's rules.*10\.0\.2\.7/i);
  await saveScreenshot(workbench, 'hover with rules');
  const hover = await workbench.hover(1, 'tcp', /laptop.*dialled shop.*iptables-save/s);
  await hover.getByRole('link', { name: `iptables-save.txt:${WEB_RULE}` }).click();
  await expect.poll(() => workbench.cursor()).toBe(`iptables-save.txt:${WEB_RULE}`);
});

test('Problems gives a finding that needs the rules, and points at the rule', async () => {
  const { workbench } = vscode;
  await workbench.open('after.txt');
  await workbench.run('Problems: Focus on Problems View');
  await textOf(workbench.page.locator('.markers-panel')).toMatch(
    new RegExp(`stale-backend.*\\[Ln 3.*iptables-save.txt\\s*\\[Ln ${DNS_RULE}`, 's'),
  );
  await workbench.run('View: Hide Panel');
});

test('a paste takes its rules from its own text', async () => {
  const { workbench } = vscode;
  await paste(
    workbench,
    GATEWAY['iptables-save.txt'] + GATEWAY['ip-addr.txt'] + GATEWAY['after.txt'],
  );
  await textOf(workbench.page.locator('.codelens-decoration')).toContain('2 entries');
  const hover = await workbench.hover(12, 'tcp', `Untitled-1:${WEB_RULE}`);
  await hover.getByRole('link', { name: `Untitled-1:${WEB_RULE}` }).click();
  await textOf(workbench.page.locator('[id="status.editor.selection"]')).toContain(
    `Ln ${WEB_RULE},`,
  );
});

test('a dump takes the context of a panel that shows it, from other folders too', async () => {
  const { workbench } = vscode;
  await fromExplorer(workbench, ['incident'], 'Diagnose');
  await workbench.panel.getByRole('row').filter({ hasText: 'laptop' }).first().dblclick();
  await textOf(workbench.editor('ct.txt').locator('.view-lines')).toMatch(/src=10.0.1.2\s*laptop/);
  await workbench.hover(1, 'tcp', /laptop.*dialled shop/);
});

test("a hover in a zone of OVN's names the pods, and leads to the load balancer's line", async () => {
  const { workbench } = vscode;
  await workbench.inExplorer('ovn').click();
  await workbench.open('conntrack.txt');
  await workbench.hover(2, 'udp', /backend was removed at 19:20:55/);
  await saveScreenshot(workbench, 'hover on a removed backend');
  const hover = await workbench.hover(
    1,
    'tcp',
    /port of shop\/web-.*dialled shop\/api.*load balancer Service_shop\/api_TCP_cluster/s,
  );
  await saveScreenshot(workbench, 'hover with a load balancer');
  await hover.getByRole('link', { name: `ovnnb_db.db:${BALANCER_LINE}` }).click();
  await expect.poll(() => workbench.cursor()).toBe(`ovnnb_db.db:${BALANCER_LINE}`);
  await textOf(workbench.editor('ovnnb_db.db').locator('.view-lines')).toContain('Load_Balancer');
  await saveScreenshot(workbench, "the load balancer's line");
});
