// Writing every flow of a comparison, and anonymising a report.
export default function ({ plain, lens, comparing, measure, goal }) {
  const pair = plain();
  const everyFlow = (expected, format) =>
    lens(expected, 'compare', ...pair.files, '--all', '--format', format);
  const conclusion = `${pair.broken} connections broke`;
  const times = measure(
    {
      compare: comparing(pair),
      'compare --anonymize': lens(conclusion, 'compare', ...pair.files, '--anonymize'),
      diagnose: lens('connections', 'diagnose', ...pair.files),
      'diagnose --anonymize': lens('connections', 'diagnose', ...pair.files, '--anonymize'),
      '--all as JSON': everyFlow(conclusion, 'json'),
      '--all as CSV': everyFlow('verdict,changes', 'csv'),
    },
    3,
  );
  const ratio = (name, other) => times[name].seconds / times[other].seconds;
  goal('CSV, times JSON', ratio('--all as CSV', '--all as JSON'), 1);
  goal('compare --anonymize, times plain', ratio('compare --anonymize', 'compare'), 2.3);
  goal('diagnose --anonymize, times plain', ratio('diagnose --anonymize', 'diagnose'), 2);
}
