import { Parser } from 'htmlparser2';
import { StagewatchError } from '../../model/errors.js';
import { LIMITS } from '../../model/limits.js';
import { withoutTerminalCodes } from '../../parse/entries.js';
import { LineSplitter } from '../line-splitter.js';
import { collecting, type Found, type Layer, type Sample, stacked } from './layer.js';

const OPENS_HTML =
  /^\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|!--|(?:html|head|body|meta|title|style|main|section|article|h[1-6]|div|pre|table|[uo]l|li|p|span|code)[\s>])/i;
const tags = (list: string): Set<string> => new Set(list.split(' '));
const HIDDEN = tags('script style title noscript template svg');
const PREFORMATTED = tags('pre textarea code');
const BLOCKS = tags(
  'address article aside blockquote br button dd details div dl dt fieldset figure footer form h1 h2 h3 h4 h5 h6 ' +
    'header hr label li main nav ol p pre section summary table textarea tr ul',
);
/** What stands between the elements of one line: a field's name and value, or a table's cells. */
const JOINTS: Record<string, string> = { td: '\t', th: '\t' };
const MOST_OPEN_TAGS = 2000;

export function findHtml({ text }: Sample): Found | null {
  return OPENS_HTML.test(text.slice(0, 1000))
    ? { name: 'HTML', open: (inner) => stacked(pageText(), inner()) }
    : null;
}

/** A newline in the source ends a line too, because a style sheet that we do not read may say so. */
function pageText(): Layer {
  return collecting((write) => {
    const decoder = new TextDecoder();
    let [hidden, preformatted, depth, unreadBytes] = [0, 0, 0, 0];
    let [isLineEmpty, joint] = [true, ''];
    const endLine = (): void => {
      if (!isLineEmpty) write('\n');
      [isLineEmpty, joint] = [true, ''];
    };
    const onTag = (name: string, step: number): void => {
      [depth, unreadBytes] = [depth + step, 0];
      if (depth > MOST_OPEN_TAGS)
        throw new StagewatchError(
          'bad_input',
          `its tags are nested over ${MOST_OPEN_TAGS} deep. Save it as text.`,
        );
      if (HIDDEN.has(name)) hidden += step;
      if (PREFORMATTED.has(name)) preformatted += step;
      if (BLOCKS.has(name)) endLine();
      else if (step < 0 && Object.hasOwn(JOINTS, name)) joint = JOINTS[name] ?? '';
    };
    const onText = (text: string): void => {
      unreadBytes = 0;
      const isLayout = preformatted === 0 && (isLineEmpty || joint !== '');
      const shown = (isLayout ? text.replace(/^[ \t\r\n]+$|^\s*\n[ \t]*/, '') : text).replaceAll(
        '\u00a0',
        ' ',
      );
      if (hidden > 0 || shown === '') return;
      write((isLineEmpty ? '' : joint) + (preformatted > 0 ? shown : shown.replace(/\n[ \t]+/g, '\n')));
      [isLineEmpty, joint] = [/\n[ \t]*$/.test(shown.slice(-200)), ''];
    };
    const parser = new Parser({
      onopentagname: (name) => onTag(name, 1),
      onclosetag: (name) => onTag(name, -1),
      ontext: onText,
    });
    return {
      push: (chunk) => {
        if ((unreadBytes += chunk.length) > LIMITS.exportRecordBytes + chunk.length)
          throw new StagewatchError(
            'bad_input',
            `one of its tags is over ${LIMITS.exportRecordBytes / 2 ** 20} MiB. Save it as text.`,
          );
        parser.write(decoder.decode(chunk, { stream: true }));
      },
      end: () => parser.end(decoder.decode()),
    };
  });
}

const QUOTE = /^(?:[ \u00a0]{0,3}>(?:[ \u00a0]|(?=>)|\r?$))+/;
const FENCE = /^\s*(?:`{3,}|~{3,}) *[\w+-]*\s*$/;

/** `firstKnown` is the first line that is a pipeline's as it stands. Markup after that is a part of the log. */
export function findMarkdown({ lines }: Sample, firstKnown: number): Found | null {
  const start = lines.slice(0, firstKnown);
  const isMarkdown =
    start.some((line) => FENCE.test(line)) || start.filter((line) => QUOTE.test(line)).length > 1;
  return isMarkdown ? { name: 'Markdown', open: blocks } : null;
}

/** Each code block and each quotation is a text of its own, and so is the prose between them. */
function blocks(inner: () => Layer): Layer {
  const lines: [text: string, cut: boolean][] = [];
  const splitter = new LineSplitter((text, cut) => lines.push([withoutTerminalCodes(text), cut]));
  let [block, isQuoted] = [inner(), false];

  function* read(): Generator<Buffer> {
    let text = '';
    for (const [line, cut] of lines.splice(0)) {
      const bare = line.replace(QUOTE, '');
      const isFence = FENCE.test(bare);
      if (isFence || (line.trim() !== '' && isQuoted !== (bare !== line))) {
        yield* block.push(Buffer.from(text));
        yield* block.end();
        [text, block, isQuoted] = ['', inner(), bare !== line];
      }
      if (!isFence) text += cut ? bare : `${bare}\n`;
    }
    yield* block.push(Buffer.from(text));
  }
  return {
    *push(chunk) {
      splitter.push(chunk);
      yield* read();
    },
    *end() {
      splitter.end();
      yield* read();
      yield* block.end();
    },
  };
}
