import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { visible } from '../format.js';

interface Titled {
  title: string;
  /** At the end of the title's line. */
  tools?: ComponentChildren;
  note?: ComponentChildren;
  children?: ComponentChildren;
}

/** The top of a view, which also names the tab. */
export function Heading({ title, tools, note, children }: Titled): VNode {
  useEffect(() => {
    document.title = `${title} · stagewatch`;
  }, [title]);
  return (
    <div class="heading">
      <div>
        <div class="line">
          <h1>{title}</h1>
          {children}
        </div>
        {note && <p class="muted">{note}</p>}
      </div>
      {tools && <div class="tools">{tools}</div>}
    </div>
  );
}

export function Card({ title, tools, note, children }: Titled): VNode {
  return (
    <section class="card">
      <header>
        <h2>{title}</h2>
        {note && <span class="muted">{note}</span>}
        {tools && <div class="tools">{tools}</div>}
      </header>
      {children}
    </section>
  );
}

export interface Figure {
  label: string;
  value: string;
  note?: string | undefined;
  isBad?: boolean;
  /** Leads to what it counts. */
  link?: string;
}

export function Figures({ figures }: { figures: Figure[] }): VNode {
  return (
    <dl class="figures">
      {figures.map(({ label, value, note, isBad, link }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>
            <strong class={isBad ? 'bad' : ''}>
              {link === undefined ? (
                value
              ) : (
                <a href={link} aria-label={`${label}: ${value}`}>
                  {value}
                </a>
              )}
            </strong>{' '}
            <span class="muted">{note}</span>
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Labelled texts. Those that are null are left out. */
export function Facts({
  of,
  ...list
}: {
  of: [string, string | null][];
  class: string;
  tabIndex?: number;
}): VNode {
  return (
    <dl {...list}>
      {of.map(
        ([label, text]) =>
          text !== null && (
            <div>
              <dt>{visible(label)}</dt>
              <dd>{visible(text)}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Empty({ children }: { children: ComponentChildren }): VNode {
  return <p class="empty">{children}</p>;
}
