import { Command, Option } from 'commander';
import { version } from '../../package.json';
import {
  analyzeJob,
  compareJob,
  diagnoseJob,
  explainJob,
  flushesJob,
  parseJob,
  restoreJob,
  traceJob,
} from '../api';
import { FORMATS } from '../core';
import { addRecordCommand } from './record';
import { actionOf, type Flags } from './run';

const repeatable = (flags: string, description: string): Option =>
  new Option(flags, `${description}; may be repeated`).argParser((file, files: string[] = []) => [
    ...files,
    file,
  ]);

const OUTPUT = [
  new Option('--format <format>', 'how to print the result').choices(FORMATS).default('text'),
  new Option(
    '--anonymize',
    'replace addresses, and leave out raw lines and the names of hosts, pods and files',
  ),
];
const OF_DUMPS = [
  new Option(
    '--filter <expression>',
    'list only what matches, as in "zone == 0 and dst in 10.96.0.0/12"',
  ),
  new Option(
    '--namespace <name>',
    "in a sosreport, read this network namespace's dump instead of the host's",
  ),
];
const OF_LOGS = [
  new Option('--node <host>', 'the node to take from logs or a folder that hold several'),
  new Option(
    '--timezone <zone>',
    'the zone of times printed without one, such as Europe/Berlin or -05:00',
  ),
  new Option('--year <year>', 'the year of times printed without one'),
];
const OF_INVESTIGATIONS = [
  ...OF_DUMPS,
  repeatable('--log <file>', 'a log, conf.db, conntrack -E output, zone list or folder'),
  repeatable('--context <file>', 'rules, addresses, routes, names, sockets or counters'),
  ...OF_LOGS,
];
const ALL_OF_FINDINGS = new Option('--all', 'give every connection and command of each finding');

const AFTERWORD = `
An input is a file, a folder, an archive, or - for standard input.
Exit status: 0 nothing flagged, 1 something flagged, 2 the job could not be done.`;

export function program(): Command {
  const root = new Command('conntrack-lens')
    .version(version)
    .exitOverride()
    .description(
      'Compares conntrack dumps, and names the cause of an incident from whatever was collected.',
    )
    .addHelpText('afterAll', AFTERWORD);
  const command = (name: string, description: string, options: readonly Option[]): Command => {
    const added = root.command(name).description(description);
    for (const option of [...OUTPUT, ...options]) added.addOption(option);
    return added;
  };

  command('compare', 'compare dumps in order, or the dumps within one file', OF_INVESTIGATIONS)
    .argument('<dumps...>', 'before and after')
    .option('--all', 'list every flow, not only the flagged ones')
    .option('--before-time <time>', 'when the first dump was taken, such as 2026-12-25T11:12:00Z')
    .option('--after-time <time>', 'when the last dump was taken')
    .action(actionOf(compareJob));
  command('diagnose', 'name the cause, from whatever was collected', OF_INVESTIGATIONS)
    .argument('<inputs...>', 'files, folders or archives of any kind')
    .addOption(ALL_OF_FINDINGS)
    .action(actionOf(diagnoseJob));
  command(
    'trace',
    'follow a connection there and back, and say where it stops',
    OF_INVESTIGATIONS.filter(({ long }) => long !== '--filter'),
  )
    .argument('<inputs...>', 'files, folders or archives of any kind')
    .addOption(
      repeatable('--flow <flow>', "such as 'tcp 10.0.1.5 > 10.96.0.10:443'").makeOptionMandatory(),
    )
    .action(actionOf(traceJob));
  command('explain', 'give each entry its names, and the rule behind its NAT', OF_INVESTIGATIONS)
    .argument('<dump>')
    .action(actionOf(explainJob));
  command('analyze', 'say what is odd in one dump', OF_INVESTIGATIONS)
    .argument('<dump>')
    .option(
      '--endpoints <file>',
      'the output of kubectl get endpoints or endpointslices, to find stale backends',
    )
    .addOption(ALL_OF_FINDINGS)
    .action(actionOf(analyzeJob));
  command('parse', 'print every entry that was read', OF_DUMPS)
    .argument('<dump>')
    .action(actionOf(parseJob));
  command('flushes', 'list the flushes that logs speak of', OF_LOGS)
    .argument('<logs...>')
    .action(actionOf(flushesJob));
  command('restore', 'print a script that puts back what a flush deleted', OF_INVESTIGATIONS)
    .argument('<before>', 'a dump or capture from before the flush, a folder or a recording')
    .argument('[after]', 'one from after it')
    .action((before: string, after: string | undefined, flags: Flags) =>
      actionOf(restoreJob)(after === undefined ? before : [before, after], flags),
    );
  addRecordCommand(root);
  return root;
}
