/** The last line of a page, and then the title or the first field of the next. */
const GLUED = [
  /^(.{1,500}?[^\s\ufeff])\ufeff?(developer_uid: \S+\s*)$/,
  /^(\S+ status is now .{1,200}(?:action|models)|ChatMessage \d)\ufeff?([a-z0-9]+-[\w.-]+\s*)$/,
];

/** A page has no final newline, so `cat` joins its last line to the next page's first. Null for any other line. */
export function partGluedPages(text: string): string[] | null {
  if (text.startsWith('\ufeff')) return [text.replace(/^\ufeff+/, '')];
  if (!text.startsWith('ChatMessage') && !text.startsWith(' status is now ', text.indexOf(' '))) return null;
  return (
    GLUED.map((pattern) => pattern.exec(text))
      .find((match) => match !== null)
      ?.slice(1) ?? null
  );
}
