import type { VNode } from 'preact';

const CIRCLE = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5z';

const PATHS = {
  succeeded: 'M3 8.5l3.2 3.2L13 4.8',
  failed: 'M4 4l8 8M12 4l-8 8',
  running: 'M5 3.2v9.6L12.6 8z',
  unfinished: 'M5.3 5.6a2.7 2.7 0 1 1 4.2 2.3C8.6 8.5 8 9 8 10M8 13v.1',
  error: `${CIRCLE}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4`,
  warning: 'M8 2.2L14.4 13.4H1.6zM8 6.5v3M8 11.4v.1',
  info: `${CIRCLE}M8 7.4v3.6M8 5.1v.1`,
  chevron: 'M6 4l4 4-4 4',
  theme: `${CIRCLE}M8 2v12M8 5l4.5-1M8 8.3l6-1.3M8 11.5l5.8-1.3`,
};

export type IconName = keyof typeof PATHS;

/** Each state has a shape as well as a colour. Without a label, the words beside it say the same. */
export function Icon({ name, label }: { name: IconName; label?: string }): VNode {
  return (
    <svg
      class={`icon ${name}`}
      viewBox="0 0 16 16"
      role="img"
      aria-label={label}
      aria-hidden={label === undefined}
    >
      {label !== undefined && <title>{label}</title>}
      <path d={PATHS[name]} />
    </svg>
  );
}
