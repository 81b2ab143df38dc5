import { parse } from 'yaml';
import type { FolderFile } from '../inputs/file-system';
import { matching, type Folder, type Layout, type Pick, type Picks } from './bundle';

const POD_LOGS = [
  /\/(?:ovn-controller|ovnkube-controller|ovnkube-node|ovs-daemons|kube-proxy|sdn)\/logs\/(?:rotated\/[^/]+|(?:current|previous)(?:\.insecure)?\.log)$/,
];
/** Each holds the lines of every node of one role, with their hosts. */
const SERVICE_LOGS = [/^host_service_logs\/[^/]+\/(?:ovs-vswitchd|openvswitch)_service\.log$/];
const OBJECTS = [
  /^namespaces\/[^/]+\/(?:core\/(?:pods|services)|discovery\.k8s\.io\/endpointslices)\.yaml$/,
];
/** Each node's northbound database lies in the archive. Without interconnect there is one of each. */
const DATABASES = [/^network_logs\/(?:.*\/)?(?:[^/]+_nbdb|leader_sbdb)(?:\.gz)?$/];
const DATABASE_STORE = /^network_logs\/ovnk_database_store\.tar\.gz$/;
const POD_FOLDER = /^.*\/pods\/([^/]+)(?=\/)/;
const POD_MANIFEST = /\/pods\/([^/]+)\/\1\.yaml$/;
/** It can bring the sosreports of nodes. */
const SOSREPORT = /sosreport[^/]*$/;
const WANTED = [
  ...POD_LOGS,
  ...SERVICE_LOGS,
  ...OBJECTS,
  ...DATABASES,
  DATABASE_STORE,
  POD_MANIFEST,
  SOSREPORT,
];
const LONGEST_POD = 2 ** 20;

function nodeNameIn(manifest: string): string | undefined {
  try {
    const name = (parse(manifest) as { spec?: { nodeName?: unknown } } | null)?.spec?.nodeName;
    return typeof name === 'string' ? name : undefined;
  } catch {
    return undefined;
  }
}

/** A pod's log names no host, and there is such a pod on every node. With no manifest, the pod stands for its node. */
async function nodeOfPod(bundle: Folder, log: FolderFile): Promise<string | undefined> {
  const [folder, pod] = POD_FOLDER.exec(log.within) ?? [];
  const manifest = bundle.files.find(({ within }) => within === `${folder}/${pod}.yaml`);
  if (!manifest) return pod;
  return nodeNameIn(await bundle.fileSystem.readStart(manifest.source, LONGEST_POD)) ?? pod;
}

async function pick(bundle: Folder): Promise<Picks> {
  const picks: Pick[] = [];
  for (const file of matching(bundle.files, POD_LOGS)) {
    picks.push({ file, role: 'log', origin: { host: await nodeOfPod(bundle, file) } });
  }
  for (const file of matching(bundle.files, SERVICE_LOGS)) picks.push({ file, role: 'log' });
  for (const file of matching(bundle.files, [...OBJECTS, ...DATABASES]))
    picks.push({ file, role: 'context' });
  return { picks, problems: [] };
}

/** OpenShift's must-gather has no dump, but it has the logs and objects of every node. */
export const mustGather: Layout = {
  root: /^(.*?)(?<![^/])(?:host_service_logs\/|network_logs\/(?:ovnk_|leader_)|namespaces\/[^/]+\/(?:pods|core)\/)/,
  wants: (within) => WANTED.some((pattern) => pattern.test(within)),
  pick,
};
