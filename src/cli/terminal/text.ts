import { styleText } from 'node:util';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'blue' | 'cyan' | 'magenta';

/** Where output goes, and what it can show. */
export interface Screen {
  width: number;
  paint: (style: Style, text: string) => string;
}

export function screenOf(stream: NodeJS.WriteStream): Screen {
  return {
    width: Math.max(60, Math.min(140, (stream.isTTY ? stream.columns : Number(process.env.COLUMNS)) || 100)),
    paint: (style, text) => text && styleText(style, text, { stream }),
  };
}

export function clipped(text: string, width: number): string {
  return text.length > width ? `${text.slice(0, width - 1)}…` : text;
}

export function wrapped(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const last = lines.at(-1);
    if (last === undefined || last.length + 1 + word.length > width) lines.push(word);
    else lines[lines.length - 1] = `${last} ${word}`;
  }
  return lines;
}

/** 0.14s, 47.0s, 3m 06s, 1h 24m: no wider than seven characters. */
export function duration(seconds: number | null): string {
  if (seconds === null) return '–';
  if (seconds < 59.95) return `${seconds.toFixed(seconds < 10 ? 2 : 1)}s`;
  const two = (value: number): string => String(value).padStart(2, '0');
  const [whole, minutes] = [Math.round(seconds), Math.round(seconds / 60)];
  return whole < 3600
    ? `${Math.floor(whole / 60)}m ${two(whole % 60)}s`
    : `${Math.floor(minutes / 60)}h ${two(minutes % 60)}m`;
}

export function moment(time: string | null): string {
  return time === null ? '–' : time.slice(0, 19).replace('T', ' ');
}
