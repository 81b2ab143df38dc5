import type { Problem } from '../../base/problem';
import { say } from '../../base/sentence';
import { epochStamp, type Stamp } from '../../base/time';
import { looksLikeDump } from '../../dump/placed-rows';
import type { FolderFile } from '../inputs/file-system';
import {
  matching,
  namespaceOf,
  withoutRepeats,
  type Folder,
  type Layout,
  type Pick,
  type Picks,
} from './bundle';

/** The most telling form first. /proc/net is a link into the folder of sos's own process. */
const DUMPS = [
  /^sos_commands\/.*conntrack_-L[^/]*$/,
  /^proc\/(?:\d+\/)?net\/[ni][fp]_conntrack$/,
  /^sos_commands\/.*dump-conntrack[^/]*$/,
  // A copy of the report may have lost the link to this.
  /^sos_strings\/.*conntrack_-L[^/]*\.tailed$/,
];
const LOGS = [
  /(?:ovn-controller|ovs-vswitchd|ovnkube|kube-proxy|calico-node)[^/]*\.log(?:[.-][^/]*)?$/,
  /^var\/log\/pods\/[^/]+\/(?:ovn-controller|ovs-daemons|ovnkube-[a-z]+|kube-proxy|calico-node)\/[^/]+$/,
  /^var\/log\/(?:calico\/felix(?:\.log|\/current)|(?:sudo|daemon|conntrackd)\.log)(?:[.-][^/]*)?$/,
  /^var\/log\/(?:secure|auth\.log|messages|syslog|kern\.log|audit\/audit\.log)(?:[.-][^/]*)?$/,
  /\/journalctl_[^/]*(?:ovn-controller|ovs-vswitchd|kube-proxy)[^/]*$/,
  /^sos_commands\/logs\/journalctl_--no-pager(?:_--boot)?$/,
  /(?:^|\/)conf\.db(?:\.gz)?$/,
];
/** Lists of zone owners. One is enough, and a second would pass for a later state. */
const ZONE_LISTS = [/ct-zone-list[^/]*$/, /list[_-]bridge[^/]*$/];
/** Each row gives one kind of context. Of a row, the first pattern that matches a file is taken. */
const CONTEXT = [
  [/[/_]iptables-save[^/]*$/, /[/_]iptables_-(?:t_\w+_-nvL|vnxL)$/],
  [/[/_]ip6tables-save[^/]*$/, /[/_]ip6tables_-(?:t_\w+_-nvL|vnxL)$/],
  [/[/_]nft_(?:-a_)?list_ruleset$/],
  [/[/_]ipset_(?:list|save)$/],
  [/^proc\/(?:\d+\/)?net\/ip6?_tables_names$/],
  [/[/_]ip_(?:-d_)?address(?:_show)?$/, /[/_]ip_-o_addr$/],
  [/[/_]ip_(?:-s_)?-d_link$/, /[/_]ip_(?:-s_)?link$/],
  [/[/_]ip_(?:-s_)*neigh(?:_show)?$/],
  [/[/_]nstat_-[asz]+$/, /^proc\/(?:\d+\/)?net\/(?:snmp6?|netstat)$/],
  [/[/_]ip_(?:-4_)?route_show_table_all$/],
  [/[/_]ip_-6_route_show_table_all$/],
  [/[/_]ip_(?:-4_)?rule(?:_list)?$/],
  [/[/_]ip_-6_rule(?:_list)?$/],
  [/[/_]tc_-s_qdisc_show$/],
  [/[/_]ip_xfrm_policy$/],
  [/^proc\/(?:\d+\/)?net\/netfilter\/nfnetlink_queue$/],
  [/[/_]ss_-peaonmi$/, /[/_]netstat_-W_-neopa$/],
  [/[/_]conntrack_-S$/, /^proc\/(?:\d+\/)?net\/stat\/nf_conntrack$/],
  [
    /(?:^|\/)ovnnb_db\.db$/,
    /\/ovn-nbctl_[^/]*list_(?:Load_Balancer(?:_Group)?|NAT|ACL|Logical_(?:Switch|Router)(?:_Port)?|Port_Group|Address_Set|Chassis_Template_Var)$/,
    /\/ovn-nbctl_[^/]*show$/,
  ],
  [/\/ovn-sbctl_[^/]*list_Datapath_Binding$/, /(?:^|\/)ovnsb_db\.db$/],
  [/[/_]dpctl\.ct-get-limits[^/]*$/],
  [/^sos_commands\/kernel\/sysctl_-a$/],
  [/^sos_commands\/kernel\/dmesg$/],
  [
    /^sos_commands\/(?:docker|podman)\/(?:(?:containers|networks)\/)?\w+?_(?:network_)?inspect_[^/]+$/,
  ],
];
/** It dates the dump of any namespace where the manifest does not, as in sos 4.0. */
const DATE = [/^sos_commands\/date\/date_--utc$/, /^sos_commands\/(?:date|general)\/date$/];
const HOSTNAME = [/^sos_commands\/(?:host|general)\/hostname$/, /^hostname$/];
const BOOT_ID = [/^proc\/sys\/kernel\/random\/boot_id$/];
const MANIFEST = [/^sos_reports\/manifest\.json$/];
const LONGEST_MANIFEST = 32 * 2 ** 20;

export const isSosPath = (within: string): boolean =>
  [...DUMPS, ...LOGS, ...ZONE_LISTS].some((pattern) => pattern.test(within));

/** Where sos puts the end of what was too long, with a link in its place. */
const TAILS = /^sos_strings\//;
/** These show that the folder is a sosreport, even if it has nothing else of use. */
const SIGNS = /^sos_commands\/(?:date|host|general)\//;
const WANTED = [
  DUMPS,
  LOGS,
  ZONE_LISTS,
  ...CONTEXT,
  DATE,
  HOSTNAME,
  BOOT_ID,
  MANIFEST,
  [TAILS, SIGNS],
].flat();

const wants = (within: string): boolean => WANTED.some((pattern) => pattern.test(within));

/** What sos noted about a command that it ran. */
interface CommandRecord {
  time?: Stamp;
  truncated: boolean;
}

interface Command {
  exec?: unknown;
  filepath?: unknown;
  truncated?: unknown;
  start_time?: unknown;
}

/** sos names an output after its command. */
function fileNameOf(command: string): string {
  return command
    .replace(/^\/(?:usr\/)?s?bin\//, '')
    .replace(/[^\w./-]+/g, '_')
    .replaceAll('/', '.');
}

/** By the name of its output, each command in sos_reports/manifest.json. Throws on bad JSON. */
function readManifest(text: string): Map<string, CommandRecord> {
  const records = new Map<string, CommandRecord>();
  const note = (_key: string, value: Command | null): unknown => {
    if (typeof value?.exec !== 'string') return value;
    const { exec, filepath, truncated, start_time: seconds } = value;
    const name = typeof filepath === 'string' ? filepath.replace(/.*\//, '') : fileNameOf(exec);
    const time = typeof seconds === 'number' ? epochStamp(seconds * 1000) : undefined;
    records.set(name, { time, truncated: truncated === true });
    return value;
  };
  JSON.parse(text, note);
  return records;
}

async function wordIn(bundle: Folder, patterns: readonly RegExp[]): Promise<string | undefined> {
  const [file] = matching(bundle.files, patterns);
  const text = file ? await bundle.fileSystem.readStart(file.source) : '';
  return /^[\w.-]{1,253}$/.exec(text.trim())?.[0];
}

async function commandsIn(
  bundle: Folder,
): Promise<{ commands: Map<string, CommandRecord>; problems: Problem[] }> {
  const [file] = matching(bundle.files, MANIFEST);
  if (!file) return { commands: new Map(), problems: [] };
  const text = await bundle.fileSystem.readStart(file.source, LONGEST_MANIFEST);
  try {
    return { commands: readManifest(text), problems: [] };
  } catch {
    const why = say('unread')`Not read: it is not valid JSON, so the dump's time is unknown.`;
    return { commands: new Map(), problems: [{ file: file.source.name, ...why }] };
  }
}

/** sos saves an error message, or nothing, when the tool is missing or the table is empty. */
async function bestDump(
  bundle: Folder,
  files: readonly FolderFile[],
): Promise<FolderFile | undefined> {
  const dumps = matching(files, DUMPS);
  for (const file of dumps) {
    if (looksLikeDump(await bundle.fileSystem.readStart(file.source))) return file;
  }
  return dumps.at(0);
}

function contextIn(files: readonly FolderFile[]): FolderFile[] {
  return CONTEXT.flatMap((forms) => {
    const choices = forms.map((form) => withoutRepeats(matching(files, [form])));
    return choices.find((choice) => choice.length > 0) ?? [];
  });
}

async function pick(bundle: Folder): Promise<Picks> {
  const { files, namespace } = bundle;
  const own = files.filter(({ within }) => namespaceOf(within) === namespace);
  const host = await wordIn(bundle, HOSTNAME);
  const bootId = await wordIn(bundle, BOOT_ID);
  const { commands, problems } = await commandsIn(bundle);

  const dump = await bestDump(bundle, own);
  const command = dump && commands.get(dump.within.replace(/.*\//, ''));
  // A dump that was copied from /proc has no command, but the report takes only minutes.
  const time = (command ?? [...commands.values()].at(0))?.time;
  const isTail = command?.truncated === true || (dump?.target ?? dump?.within)?.endsWith('.tailed');
  const origin = { time: command?.time ?? time, host, bootId };
  const partial = isTail ? ({ kind: 'tail' } as const) : undefined;

  const logs = withoutRepeats(matching(own, LOGS));
  const picks: Pick[] = [
    ...(dump ? [{ file: dump, role: 'dump' as const, origin: { ...origin, partial } }] : []),
    ...logs.map((file): Pick => ({ file, role: 'log', origin: { host } })),
    // It is read as a log, and serves as context too.
    ...matching(own, ZONE_LISTS)
      .slice(0, 1)
      .map((file): Pick => ({ file, origin: { host } })),
    ...[...contextIn(own), ...matching(files, DATE).slice(0, 1)].map((file): Pick => ({
      file,
      role: 'context',
    })),
  ];
  return { picks, problems, origin };
}

export const sosreport: Layout = { root: /^(.*?)(?<![^/])sos_commands\//, wants, pick };
