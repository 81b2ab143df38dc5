import { investigate } from '../../src/api';
import { diagnose } from '../../src/core';
import { filterText } from '../../src/core/base/condition';
import { fixOf } from '../../src/core/report/parts/finding-data';
import { connectionsOf } from '../../src/core/findings/engine/merging';
import { destination, entryAt, source } from '../../src/core/table/entry';
import { protocolName } from '../../src/core/table/protocols';
import { scratch } from './files.mjs';

const messagesOf = (sentences) => sentences.map(({ message }) => message);

function connectionText({ snapshot, row }) {
  const { protocol, original } = entryAt(snapshot.dump.table, row);
  return `${protocolName(protocol)} ${source(original)} ${destination(original)}`;
}

function plainFinding(finding, { subject, investigation }) {
  const { code, severity, count, connectionCount, node, from, to } = finding;
  return {
    code,
    severity,
    count,
    connectionCount,
    node,
    from,
    to,
    message: finding.sentence.message,
    next: finding.next.message,
    filter: filterText(finding.filter),
    connections: connectionsOf(finding, subject).map(connectionText),
    evidence: finding.evidence.map(({ file, line, why }) => ({ file, line, why: why.message })),
    fix: fixOf(finding, { investigation }),
    symptoms: finding.symptoms.map((symptom) => symptom.code),
  };
}

async function investigationFrom(input, options) {
  if (typeof input === 'string') {
    return investigate('diagnose', [{ name: 'paste', text: input }], options);
  }
  if (input.folder) return investigate('diagnose', [input.folder], options);
  let remove;
  const folder = scratch(input, (removal) => (remove = removal));
  try {
    return await investigate('diagnose', [folder], options);
  } finally {
    remove();
  }
}

/**
 * Diagnoses a pasted text, `{ 'node-a/after/ct.txt': text, … }` or `{ folder: path }`, and gives
 * plain values. Connections read "tcp CLIENT DIALLED".
 */
export async function diagnosed(input, options = {}) {
  const diagnosis = diagnose(await investigationFrom(input, options));
  const { conclusion, coverage, checks, told } = diagnosis;
  const findings = diagnosis.findings.map((finding) => plainFinding(finding, diagnosis));
  return {
    diagnosis,
    conclusion: messagesOf([...conclusion.sentences, ...conclusion.caveats]).join(' '),
    gaps: messagesOf(coverage.gaps),
    findings,
    warnings: findings.filter(({ severity }) => severity === 'warning'),
    checks: checks.map((check) => ({ ...check, needs: check.needs?.message })),
    told: told.map(({ sentence }) => sentence.message),
  };
}
