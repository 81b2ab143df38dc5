import { statementOf, type Conclusion } from '../../diagnose/conclusion';
import { code, paragraph, type Block } from '../document';

export function* conclusionBlocks(conclusion: Conclusion): Generator<Block> {
  const { next } = conclusion;
  yield paragraph(statementOf(conclusion));
  if (next) yield paragraph(`Next: ${next.sentence.message}`);
  if (next?.command) yield code([next.command]);
}
