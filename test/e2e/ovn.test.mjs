import { expect, test } from 'vitest';
import { recorded } from '../support/ovn.mjs';
import { saveScreenshot, textOf, useVsCode } from '../support/vscode.mjs';

const { 'dump.txt': dump, ...context } = recorded('stale-backend', /^(?:dump|ovn-appctl|ovnnb)/);
const entries = ['172.30.141.239,sport=40309', '172.30.0.10,sport=33296', 'zone=64000'].map(
  (text) => `${dump.split('\n').find((line) => line.includes(text))}\n`,
);
const BALANCER_LINE = 36;

const vscode = useVsCode({ ...context, 'conntrack.txt': entries.join('') });

test("a hover in a zone of OVN's names the pods, and leads to the load balancer's line", async () => {
  const { workbench } = vscode;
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
