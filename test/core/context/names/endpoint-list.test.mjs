import { expect, test } from 'vitest';
import { fileReader } from '../../../../src/core';
import { contextOf } from '../../../../src/core/context/context';
import { fixture } from '../../../support/files.mjs';

function backendsIn(text) {
  const reader = fileReader({ name: 'endpoints' }, 'endpoints');
  reader.write(text);
  const { addressList, backendLists } = contextOf(reader.end().pieces).names;
  const listed = backendLists.flatMap(({ backends }) => backends.map(({ address }) => address));
  return [...(addressList?.addresses ?? listed)];
}

test.each([
  '10.0.0.1\r\nfd00::2\r\n',
  '# live\n10.0.0.1:53, [fd00::2]:53\n',
  '["10.0.0.1","fd00::2"]',
  '[\n  "10.0.0.1",\n  "fd00::2"\n]\n',
  '$ kubectl get ep\nWarning: v1 Endpoints is deprecated\nNAME ENDPOINTS\ndns 10.0.0.1:53,[fd00::2]:53\n',
  'Name:         dns\nNamespace:    x\nSubsets:\n  Addresses:          10.0.0.1\n  NotReadyAddresses:  fd00::2\n',
  'NAME READY STATUS RESTARTS AGE IP NODE\na 1/1 Running 0 9d 10.0.0.1 n\nb 1/1 Running 0 9d fd00::2 n\n',
])('%j lists two backends', (text) => {
  expect(backendsIn(text)).toEqual(['10.0.0.1', 'fd00::2']);
});

test.each([
  ['The connection to the server 127.0.0.1:6443 was refused\n', 'line 1: "The connection'],
  ['NAME ENDPOINTS AGE\ndns 10.0.0.1:53 9d\nerror: http2: client connection lost\n', 'line 3'],
  ['10.0.0.1\n10.0.0.300\n', 'line 2'],
  ['No resources found\n', 'line 1'],
  ['', 'no endpoints found'],
  [
    'NAME TYPE CLUSTER-IP EXTERNAL-IP PORT(S) AGE\ndb ClusterIP 10.96.0.7 <none> 80/TCP 9d\n',
    'no endpoints found',
  ],
  [fixture('context/objects.json').slice(0, 9000), 'cut short'],
  [
    fixture('context/objects.yaml').slice(
      0,
      fixture('context/objects.yaml').indexOf('- addressType'),
    ),
    'cut short',
  ],
  ['$ kubectl get pods -o wide | grep web\nweb 1/1 Running 0 9d 10.0.0.1 n\nNAME TYPE\n', 'line 3'],
])('%#: what is not wholly a list of backends is refused', (text, reason) => {
  expect(() => backendsIn(text)).toThrow(reason);
});

test('past the limit of addresses, a list is refused', { tags: 'large' }, () => {
  const address = (_, index) => `10.${index >> 16}.${(index >> 8) & 255}.${index & 255}\n`;
  const list = Array.from({ length: 1_000_001 }, address).join('');
  expect(() => backendsIn(list)).toThrow('limit of 1,000,000 addresses');
});

test('past the limit of objects, a list is refused', { tags: 'large' }, () => {
  const list = `apiVersion: v1\nitems:\n${'- kind: ConfigMap\n'.repeat(200_001)}kind: List\n`;
  expect(() => backendsIn(list)).toThrow('limit of 200,000 objects');
});
