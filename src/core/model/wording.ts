/** 0.14 s, 47 s, 186 s, 53 min, 2.4 h: no more digits than a person compares. */
export function spokenSeconds(seconds: number): string {
  if (seconds >= 2 * 3600) return `${(seconds / 3600).toFixed(1)} h`;
  if (seconds >= 15 * 60) return `${Math.round(seconds / 60)} min`;
  return `${seconds >= 10 ? Math.round(seconds) : Number(seconds.toPrecision(2))} s`;
}

/** How long a service has been up: as `spokenSeconds`, and in days from two days on. */
export function spokenHold(seconds: number): string {
  return seconds >= 2 * 86_400 ? `${Math.floor(seconds / 86_400)} days` : spokenSeconds(Math.max(0, seconds));
}

/** 92.9%. It is rounded down, so that one failure never shows as 100%. */
export function spokenShare(share: number): string {
  return `${Math.floor(share * 1000 + 1e-6) / 10}%`;
}

/** +12% or -3%; null where there is nothing to compare with. */
export function changeOf(value: number | null, before: number | null): string | null {
  if (value === null || before === null || before === 0) return null;
  const percent = Math.round((value / before - 1) * 100);
  return `${percent > 0 ? '+' : ''}${percent}%`;
}

/** A change between two shares, in percentage points, since a percentage of one would be misread. */
export function changeInPoints(share: number | null, before: number | null): string | null {
  if (share === null || before === null) return null;
  const points = Number(((share - before) * 100).toFixed(1));
  return `${points > 0 ? '+' : ''}${points} points`;
}

export function spokenBytes(bytes: number): string {
  const [unit, size] = bytes >= 1e9 ? ['GB', 1e9] : bytes >= 1e6 ? ['MB', 1e6] : ['kB', 1e3];
  return `${Number((bytes / size).toPrecision(3))} ${unit}`;
}

export function counted(count: number, noun: string, plural: string = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** "a, b and c" */
export function listed(items: string[], last: 'and' | 'or' = 'and'): string {
  return items.length < 2 ? items.join('') : `${items.slice(0, -1).join(', ')} ${last} ${items.at(-1) ?? ''}`;
}

export function firstLine(text: string, mostChars: number = 200): string {
  const [line = ''] = text.trim().split('\n', 1);
  return line.length > mostChars ? `${line.slice(0, mostChars)}…` : line;
}

/** A message's reason is often on its second line, so the lines are joined. */
export function oneLine(text: string, mostChars: number): string {
  return firstLine(text.replace(/\s*\n\s*/g, ' '), mostChars);
}

export function withPlainSpaces(text: string): string {
  return text.replaceAll('\u00a0', ' ');
}
