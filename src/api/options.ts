// What a program passes to the library. Each option is the command line's flag of the same name.

/** The path of a file, a folder or an archive; or content, with a name to report it under. */
export type Input = string | { name: string; text: string } | { name: string; bytes: Uint8Array };

export interface OutputOptions {
  /** Replace addresses, and leave out raw lines and the names of hosts, pods and files. */
  anonymize?: boolean;
}

export interface ParseOptions extends OutputOptions {
  /** List only what matches, as in `zone == 0 and dst in 10.96.0.0/12`. */
  filter?: string;
  /** In a sosreport, read this network namespace's dump instead of the host's. */
  namespace?: string;
}

export interface FlushesOptions extends OutputOptions {
  /** The node to take from logs or a folder that hold several. */
  node?: string;
  /** The zone of times printed without one, such as `Europe/Berlin` or `-05:00`. */
  timezone?: string;
  /** The year of times printed without one. */
  year?: string | number;
}

export interface InvestigationOptions extends ParseOptions, FlushesOptions {
  /** Logs, conf.db, `conntrack -E` output, zone lists or folders of them. */
  log?: readonly Input[];
  /** Rules, addresses, routes, names, sockets or counters. */
  context?: readonly Input[];
}

export type ExplainOptions = InvestigationOptions;

export interface TraceOptions extends Omit<InvestigationOptions, 'filter'> {
  /** One or several, such as `tcp 10.0.1.5 > 10.96.0.10:443`. */
  flow: string | readonly string[];
}

export interface DiagnoseOptions extends InvestigationOptions {
  /** Give every connection and every command of each finding. */
  all?: boolean;
}

export interface AnalyzeOptions extends DiagnoseOptions {
  /** The output of `kubectl get endpoints` or `endpointslices`, to find stale backends. */
  endpoints?: Input;
}

export interface CompareOptions extends InvestigationOptions {
  /** List every flow, not only the flagged ones. */
  all?: boolean;
  /** When the first dump was taken, such as `2026-12-25T11:12:00Z`. */
  beforeTime?: string;
  /** When the last dump was taken. */
  afterTime?: string;
}

export type RestoreOptions = Omit<InvestigationOptions, 'anonymize'>;
