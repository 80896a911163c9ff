import type { ComponentChildren, TargetedSubmitEvent, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { adjust, linkWith, route } from '../route.js';
import { useShared } from '../shared.js';

const TYPING_MS = 200;

export const PERIODS = { '': 'Any time', '24h': 'Last 24 hours', '7d': 'Last 7 days', '30d': 'Last 30 days' };

export function Options({ of, chosen }: { of: Record<string, string>; chosen?: string | undefined }): VNode {
  return (
    <>
      {Object.entries(of).map(([value, words]) => (
        <option value={value} selected={value === chosen}>
          {words}
        </option>
      ))}
    </>
  );
}

/** A choice that is kept in the URL. A value that a link brought is offered too. */
export function Choice({
  name,
  label,
  options,
}: {
  name: string;
  label: string;
  options: Record<string, string>;
}): VNode {
  const value = useShared(route).parameters[name] ?? '';
  return (
    <select aria-label={label} onChange={({ currentTarget }) => adjust({ [name]: currentTarget.value })}>
      <Options of={Object.hasOwn(options, value) ? options : { ...options, [value]: value }} chosen={value} />
    </select>
  );
}

/** A filter that a link brought, as a button that removes it. */
export function Narrowing({ name }: { name: string }): VNode | null {
  const value = useShared(route).parameters[name];
  return value === undefined ? null : (
    <a class="button" href={linkWith({ [name]: null, cursor: null })} title="Remove this filter">
      {name.replace('_', ' ')}: {value} ×
    </a>
  );
}

/** A period that ends now, or the one that a link brought. */
export function Period(): VNode {
  const { since, until } = useShared(route).parameters;
  return until === undefined ? (
    <Choice
      name="since"
      label="Period"
      options={{
        ...PERIODS,
        ...(since !== undefined && !(since in PERIODS) && { [since]: `Since ${spokenBound(since)}` }),
      }}
    />
  ) : (
    <a class="button" href={linkWith({ since: null, until: null, cursor: null })} title="Remove this period">
      {since !== undefined && `from ${spokenBound(since)} `}until {spokenBound(until)} ×
    </a>
  );
}

function spokenBound(bound: string): string {
  return /^\d{4}-.*T.*Z$/.test(bound) ? bound.slice(0, 16).replace('T', ' ') : bound;
}

/** Text that is kept in the URL, once typing pauses. */
export function Search({ name, label }: { name: string; label: string }): VNode {
  const value = useShared(route).parameters[name] ?? '';
  const [typed, setTyped] = useState<string | null>(null);
  const timer = useRef<number | undefined>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  const onType = (text: string): void => {
    setTyped(text);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      adjust({ [name]: text });
      setTyped(null);
    }, TYPING_MS);
  };
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={200}
      value={typed ?? value}
      onInput={({ currentTarget }) => onType(currentTarget.value)}
    />
  );
}

export function Field({
  label,
  wide,
  children,
}: {
  label: string;
  wide?: boolean;
  children: ComponentChildren;
}): VNode {
  return (
    <label class={wide ? 'field grow' : 'field'}>
      <span>{label}</span>
      {children}
    </label>
  );
}

export type Filled = Partial<Record<string, string>>;

/** A submit handler that is given the fields that are not blank. */
export function submitted(
  take: (fields: Filled) => void,
): (event: TargetedSubmitEvent<HTMLFormElement>) => void {
  return (event) => {
    event.preventDefault();
    const fields = [...new FormData(event.currentTarget)].flatMap(([name, value]) =>
      typeof value === 'string' && value.trim() !== '' ? [[name, value.trim()] as const] : [],
    );
    take(Object.fromEntries(fields));
  };
}
