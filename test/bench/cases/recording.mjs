// A day's recording at the size limit opens.
import { makeRecording } from '../make-recording.mjs';

/** The default limit of 500 MB at a million rows, and less for a quick trial. */
const BYTES_PER_ROW = 500;

export default function ({ rows, folder, lens, measure, goal }) {
  const moved = makeRecording(folder, rows * BYTES_PER_ROW);
  const { day } = measure({ day: lens(`${moved} connections`, 'diagnose', folder) }, 3);
  goal('seconds', day.seconds, 20);
  goal('megabytes', day.megabytes, 1000);
}
