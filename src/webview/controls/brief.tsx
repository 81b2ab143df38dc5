import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { classes } from './classes';
import { LinkButton } from './links';

/** A paragraph of which only the first lines show, until the user asks for the rest. */
export function Brief({ children }: { children: ComponentChildren }): VNode {
  const text = useRef<HTMLParagraphElement>(null);
  const [isOpen, setOpen] = useState(false);
  const [isCut, setCut] = useState(false);
  useLayoutEffect(() => {
    const element = text.current as HTMLElement;
    const measure = (): void => setCut(element.scrollHeight > element.clientHeight + 1);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, [children]);
  return (
    <div class="advice">
      <p ref={text} class={classes(!isOpen && 'clamped')}>
        {children}
      </p>
      {(isCut || isOpen) && (
        <LinkButton onClick={() => setOpen(!isOpen)}>{isOpen ? 'Less' : 'More'}</LinkButton>
      )}
    </div>
  );
}
