import { writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';

export function markdownTable([titles = [], ...rows]: (string | number)[][]): string {
  const line = (cells: (string | number)[]): string =>
    `| ${cells.map((cell) => String(cell).replaceAll('|', '\\|')).join(' | ')} |`;
  return [titles, titles.map(() => '---'), ...rows].map(line).join('\n');
}

export async function formatted(path: string, markdown: string): Promise<string> {
  return format(markdown, { ...(await resolveConfig(path)), filepath: path });
}

export async function writeDoc(path: string, markdown: string): Promise<string> {
  const text = await formatted(path, markdown);
  writeFileSync(path, text);
  return text;
}
