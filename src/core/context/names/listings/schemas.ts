// The fields that are read of each object. The API leaves an empty field out, or prints it as null.
import * as v from 'valibot';

export const SERVICE_LABEL = 'kubernetes.io/service-name';
export const PROXY_LABEL = 'service.kubernetes.io/service-proxy-name';
export const TOPOLOGY_MODE = 'service.kubernetes.io/topology-mode';
/** The same, before Kubernetes 1.27. */
export const TOPOLOGY_HINTS = 'service.kubernetes.io/topology-aware-hints';

type Lenient<Output> = v.GenericSchema<unknown, Output>;
type Fields<Entries extends v.ObjectEntries> = v.InferOutput<v.ObjectSchema<Entries, undefined>>;

function maybe<Output>(schema: Lenient<Output>): Lenient<Output | undefined> {
  const withoutNull = v.transform((value: Output | null) => value ?? undefined);
  return v.optional(v.pipe(v.nullable(schema), withoutNull));
}

function listOf<Output>(schema: Lenient<Output>): Lenient<Output[]> {
  return v.nullish(v.array(schema), []);
}

/** An object that counts as empty where it is missing. */
function section<Entries extends v.ObjectEntries>(entries: Entries): Lenient<Fields<Entries>> {
  return v.nullish(v.object(entries) as Lenient<Fields<Entries>>, {});
}

const text = maybe(v.string());
const number = maybe(v.number());
const flag = maybe(v.boolean());

const metadata = v.object({ name: v.string(), namespace: text, deletionTimestamp: text });
const targetRef = maybe(v.object({ kind: text, name: text, namespace: text }));
const backendPorts = listOf(v.object({ name: text, protocol: text, port: number }));
const servicePort = v.object({
  name: text,
  protocol: text,
  port: v.number(),
  nodePort: number,
  targetPort: maybe(v.union([v.number(), v.string()])),
});
const subsetAddresses = listOf(v.object({ ip: v.string(), nodeName: text, targetRef }));

export const POD = v.object({
  metadata,
  spec: section({
    nodeName: text,
    hostNetwork: flag,
  }),
  status: section({ phase: text, podIP: text, podIPs: listOf(v.object({ ip: text })) }),
});

export const NODE = v.object({
  metadata,
  status: section({ addresses: listOf(v.object({ address: text })) }),
});

export const SERVICE = v.object({
  metadata: v.object({
    ...metadata.entries,
    labels: section({ [PROXY_LABEL]: text }),
    annotations: section({ [TOPOLOGY_MODE]: text, [TOPOLOGY_HINTS]: text }),
  }),
  spec: section({
    clusterIP: text,
    clusterIPs: listOf(v.string()),
    externalIPs: listOf(v.string()),
    internalTrafficPolicy: text,
    trafficDistribution: text,
    ports: listOf(servicePort),
  }),
  status: section({
    loadBalancer: section({ ingress: listOf(section({ ip: text, ipMode: text })) }),
  }),
});

export const ENDPOINT_SLICE = v.object({
  metadata: v.object({ ...metadata.entries, labels: section({ [SERVICE_LABEL]: text }) }),
  addressType: text,
  endpoints: listOf(
    v.object({
      addresses: v.array(v.string()),
      conditions: section({ ready: flag, terminating: flag }),
      hints: maybe(v.object({})),
      nodeName: text,
      targetRef,
    }),
  ),
  ports: backendPorts,
});

export const ENDPOINTS = v.object({
  metadata,
  subsets: listOf(
    v.object({
      addresses: subsetAddresses,
      notReadyAddresses: subsetAddresses,
      ports: backendPorts,
    }),
  ),
});

/** What tells an object's kind, and a list from an object. */
export const ENVELOPE = v.object({ kind: text, items: maybe(v.array(v.unknown())) });

/** The API gives a long list in pages. */
export const PAGE = v.object({
  metadata: v.object({ continue: v.pipe(v.string(), v.nonEmpty()) }),
});

const dockerAddresses = { IPAddress: text, GlobalIPv6Address: text };

export const DOCKER_CONTAINER = v.object({
  Name: v.string(),
  NetworkSettings: v.object({
    ...dockerAddresses,
    Networks: v.nullish(v.record(v.string(), v.object(dockerAddresses)), {}),
  }),
});

export const DOCKER_NETWORK = v.object({
  Containers: v.record(
    v.string(),
    v.object({ Name: v.string(), IPv4Address: text, IPv6Address: text }),
  ),
});
