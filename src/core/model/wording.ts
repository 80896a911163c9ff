/** 0.14 s, 47 s, 186 s, 53 min, 2.4 h: no more digits than a person compares. */
export function spokenSeconds(seconds: number): string {
  if (seconds >= 2 * 3600) return `${(seconds / 3600).toFixed(1)} h`;
  if (seconds >= 15 * 60) return `${Math.round(seconds / 60)} min`;
  return `${seconds >= 10 ? Math.round(seconds) : Number(seconds.toPrecision(2))} s`;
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
