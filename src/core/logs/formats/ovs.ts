import { ICMP } from '../../table/protocols';
import { isWhole, type Scope } from '../../table/scope';
import { patternOf, type Captures, type LogFormat } from './log-format';
import { ovsArgumentsScope, ovsTupleScope, zoneScope } from './scopes';

const TUPLES = patternOf(
  /zone=(?<zone>\d+) (?<filter>(?:(?:mark|labels)=\S+ ){0,2})/,
  /'(?<original>[^']*)' '(?<reply>[^']*)'/,
);
const ZONE_REQUEST = /\bNXT_CT_FLUSH_ZONE\b.{0,40}?zone_id=(?<zone>\d+)/;
const TUPLE_REQUEST = patternOf(/\bNXT_CT_FLUSH(?: \(OF1\.\d\))? \(xid=0x[\da-f]+\): /, TUPLES);
const NOT_SENT = /sent \((?!Success\))[^()]{1,60}\): /;

/** For the samples. */
const ANY_TUPLE = "'ct_nw_src=::,ct_nw_dst=::,ct_tp_src=0,ct_tp_dst=0'";
const TO_VIP = "'ct_nw_src=::,ct_nw_dst=10.96.0.1,ct_tp_src=0,ct_tp_dst=443,ct_nw_proto=6'";

function tupleScopes({ zone, filter, original = '', reply = '' }: Captures): Scope[] {
  const scope = ovsTupleScope([original, reply]);
  // From 25.03, ovn-controller probes for the feature with a flush that matches nothing.
  if (filter?.includes('labels=') && scope.protocol === ICMP) return [];
  if (filter) scope.partial = true;
  // These lines print zone=0 for "no zone given" too.
  return [{ ...scope, zone: Number(zone) || undefined }];
}

/** With no filter at all it means zone 0 or every zone. The datapath's line says which. */
function tupleRequestScopes(groups: Captures): Scope[] {
  const isAmbiguous = (scope: Scope): boolean => isWhole(scope) && scope.zone === undefined;
  return tupleScopes(groups).map((scope) => (isAmbiguous(scope) ? { partial: true } : scope));
}

const DATAPATH = { source: 'ovs-vswitchd', strength: 'proven', fromDatapath: true } as const;

/** What Open vSwitch logs, and the OpenFlow requests at either end. */
export const OVS_FORMATS: readonly LogFormat[] = [
  {
    ...DATAPATH,
    pattern: /\bct_flush: zone (?<zone>\d+)\b/,
    scopes: zoneScope,
    sample: ['ct_dpif|DBG|system@ovs-system: ct_flush: zone 10', 'zone 10'],
  },
  {
    ...DATAPATH,
    pattern: /\bct_flush: (?:<|\\u003c)all\b/,
    scopes: () => [{}],
    sample: ['ct_dpif|DBG|system@ovs-system: ct_flush: <all>', 'every zone'],
  },
  {
    ...DATAPATH,
    pattern: patternOf(/\bct_flush: /, TUPLES),
    scopes: tupleScopes,
    sample: [`ct_flush: zone=0 ${TO_VIP} ${ANY_TUPLE}`, 'tcp entries to 10.96.0.1:443'],
  },
  {
    ...DATAPATH,
    pattern: /\bct_flush: (?<original>\S{1,400}) in zone (?<zone>\d+)/,
    scopes: ({ original = '', zone }) => [{ ...ovsTupleScope([original]), zone: Number(zone) }],
    sample: [
      'ct_flush: ct_nw_src=10.0.0.1,ct_nw_dst=10.0.0.2,ct_nw_proto=17,ct_tp_dst=53 in zone 5',
      'udp entries from 10.0.0.1 to 10.0.0.2:53 in zone 5',
    ],
  },
  {
    source: 'an OpenFlow request that failed',
    strength: 'possible',
    pattern: patternOf(NOT_SENT, ZONE_REQUEST),
    scopes: zoneScope,
    sample: ['vconn|DBG|sent (Broken pipe): NXT_CT_FLUSH_ZONE (xid=0x10): zone_id=4', 'zone 4'],
  },
  {
    source: 'an OpenFlow request that failed',
    strength: 'possible',
    pattern: patternOf(NOT_SENT, TUPLE_REQUEST),
    scopes: tupleRequestScopes,
    sample: [
      `sent (Broken pipe): NXT_CT_FLUSH (OF1.5) (xid=0x5): zone=0 ${TO_VIP} ${ANY_TUPLE}`,
      'tcp entries to 10.96.0.1:443',
    ],
  },
  {
    source: 'an OpenFlow request',
    strength: 'proven',
    pattern: ZONE_REQUEST,
    scopes: zoneScope,
    sample: ['vconn|DBG|received: NXT_CT_FLUSH_ZONE (OF1.5) (xid=0x10): zone_id=0', 'zone 0'],
  },
  {
    source: 'an OpenFlow request',
    strength: 'proven',
    pattern: TUPLE_REQUEST,
    scopes: tupleRequestScopes,
    sample: [
      `received: NXT_CT_FLUSH (xid=0x2): zone=6 ${TO_VIP} ${ANY_TUPLE}`,
      'tcp entries to 10.96.0.1:443 in zone 6',
    ],
  },
  {
    source: 'an ovs-appctl command',
    strength: 'likely',
    pattern: /received request dpctl\/flush-conntrack\[(?<list>[^\]]{0,1000})\]/,
    scopes: ({ list = '' }) => [ovsArgumentsScope(list.split('"'))],
    sample: ['unixctl|DBG|received request dpctl/flush-conntrack["zone=70000"], id=0', 'zone 4464'],
  },
  {
    // It is printed at a process's first zone flush, which then goes ahead the slow way.
    source: 'ovs-vswitchd, at its first zone flush',
    strength: 'possible',
    pattern: /Disabling conntrack flush by zone/,
    scopes: () => [{ partial: true }],
    sample: [
      'netlink_conntrack|INFO|Disabling conntrack flush by zone. Not supported in Linux kernel.',
      'some entries',
    ],
  },
];
