import { statementOf, type Conclusion } from '../../diagnose/conclusion';
import { code, paragraph, type Block } from '../document';

const UNDO =
  'To undo it, soon: conntrack-lens restore writes a script that puts the lost NAT back.';

export function* conclusionBlocks(conclusion: Conclusion, canUndo: boolean): Generator<Block> {
  const { next } = conclusion;
  yield paragraph(statementOf(conclusion));
  if (canUndo) yield paragraph(UNDO);
  if (next) yield paragraph(`Next: ${next.sentence.message}`);
  if (next?.command) yield code([next.command]);
}
