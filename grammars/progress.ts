import { type CustomPatternMatcherFunc, type IToken, Lexer } from 'chevrotain';
import type { Frame, Statement } from '../src/core/model/statements.js';
import type { Form } from './kit/form.js';
import { Rest, token } from './kit/tokens.js';

const LABEL = String.raw`(?:([^|\r\n]{1,200}?):? {1,300}(?! ))??`;
const COUNT = String.raw`-?\d{1,30}(?:\.\d{0,30})?(?:e[+-]?\d{1,3})?[kMGTPEZY]?`;
const CLOCK = String.raw`\d{1,9}:\d\d(?::\d\d)?`;
/** The rate and any postfix, which may hold brackets of its own. */
const CLOSING = String.raw`[^[\]\r\n]{0,500}(?:\[[^[\]\r\n]{0,200}\][^[\]\r\n]{0,500}){0,4}\]`;
const METER = String.raw`(?:\|[^|\r\n]{0,500}\|| Completed \||)`;

/** Every shape captures label, percent, done, total and elapsed, in that order. */
const SHAPES: RegExp[] = [
  // tqdm with a total, and vLLM's variation on it
  String.raw`${LABEL}(\d{1,3})%${METER} *(${COUNT})/(${COUNT}|\?) +\[(${CLOCK})<${CLOSING}`,
  // tqdm without a total, or past it
  String.raw`${LABEL}()(${COUNT}) ?[^\s\d[%|:][^[%|:\r\n]{0,30}()\[(${CLOCK}), ${CLOSING}`,
  // rich
  String.raw`${LABEL}[━╸╺]{3,500} +(\d{1,3})%()()(?: +(?:${CLOCK}|-:--:--))?()`,
  // tqdm, cut at the terminal's width
  String.raw`${LABEL}(\d{1,3})%\|(?:[^|\r\n]{0,500}\|(?: +(${COUNT})/(${COUNT}) +(?:\[(\d\d:\d\d(?=<))?)?)?[^[\]|\r\n]{0,80}|[ #\d█-▏]{0,500})$`,
].map((source) => new RegExp(source, 'y'));

const HAS_FRAME = /%\||\[\d+:\d\d|━/;
const ZERO = 0x30;
const SCALES = 'kMGTPEZY';

/** A frame is one token, because nearly half of all lines are frames. */
const matchFrame: CustomPatternMatcherFunc = (line, offset) => {
  if (offset < 300 && !HAS_FRAME.test(line)) return null;
  for (const shape of SHAPES) {
    shape.lastIndex = offset;
    const match = shape.exec(line);
    if (match === null) continue;
    const payload: Frame = {
      label: match[1] ?? null,
      percent: count(match[2]),
      done: count(match[3]),
      total: count(match[4]),
      elapsed_s: clockSeconds(match[5]),
    };
    (match as { payload?: Frame }).payload = payload;
    return match;
  }
  return null;
};

function count(text: string | undefined): number | null {
  if (text === undefined || text === '' || text === '?') return null;
  const plain = Number(text);
  if (!Number.isNaN(plain)) return plain;
  return Math.round(Number.parseFloat(text) * 1000 ** (SCALES.indexOf(text.slice(-1)) + 1));
}

function clockSeconds(clock: string | undefined): number | null {
  if (clock === undefined || clock === '') return null;
  // Without `split`, which took as long as matching the frame.
  let [total, part] = [0, 0];
  for (let at = 0; at < clock.length; at++) {
    const digit = clock.charCodeAt(at) - ZERO;
    if (digit <= 9) part = part * 10 + digit;
    else [total, part] = [(total + part) * 60, 0];
  }
  return total + part;
}

const BetweenFrames = token('BetweenFrames', /\s+/, { group: Lexer.SKIPPED, startsWith: ' \t\r\n\u00a0' });
const FirstFrame = token('FirstFrame', matchFrame, { push_mode: 'frames' });
const NextFrame = token('NextFrame', matchFrame);

function frameOf(frameToken: IToken): Frame {
  return frameToken.payload as Frame;
}

function drawn(...frames: [Frame['label'], ...(number | null)[]][]): Statement & { kind: 'progress' } {
  return {
    kind: 'progress',
    frames: frames.map(([label, percent = null, done = null, total = null, elapsed_s = null]) => ({
      label,
      percent,
      done,
      total,
      elapsed_s,
    })),
  };
}

/** progress: frame+ trailer? The trailer is whatever was printed before the bar ended its line. */
export const progressForm: Form = {
  name: 'progress',
  syntax: '{label}: {percent}%|{bar}| {done}/{total} [{elapsed}<{remaining}, {rate}]',
  precedence: 'structured',
  head: FirstFrame,
  modes: { frames: [BetweenFrames, NextFrame, Rest] },
  rule: ($) => {
    const frames = [frameOf($.CONSUME(FirstFrame))];
    $.MANY(() => frames.push(frameOf($.CONSUME(NextFrame))));
    const trailer = $.OPTION(() => $.CONSUME(Rest).image);
    return trailer === undefined ? { kind: 'progress', frames } : { kind: 'progress', frames, trailer };
  },
  examples: {
    'Loading 0:  41%|████      | 120/291 [00:04<00:06, 27.39it/s]': drawn(['Loading 0', 41, 120, 291, 4]),
    'Loading 0: 0%| | 0/9 [00:00<?, ?it/s] Loading 0: 11%|█ | 1/9 [01:00:03<00:24, 3.10s/it]': drawn(
      ['Loading 0', 0, 0, 9, 0],
      ['Loading 0', 11, 1, 9, 3603],
    ),
    ' 50%|#####     | 1/2 [00:01<00:01, 1.00it/s, shape=[4, 8]]': drawn([null, 50, 1, 2, 1]),
    'shard.bin:  50%|█████     | 2.50G/4.99G [00:09<00:09, 277MB/s]': drawn([
      'shard.bin',
      50,
      2.5e9,
      4.99e9,
      9,
    ]),
    'Loading shards:  50% Completed | 1/2 [00:06<00:06,  6.38s/it]': drawn(['Loading shards', 50, 1, 2, 6]),
    'Reading 2: 150 rows [00:03, 49.64 rows/s]': drawn(['Reading 2', null, 150, null, 3]),
    'Packing... ━━━━━━━━━━ 100% 0:00:00': drawn(['Packing...', 100]),
    'A long label:  33%|▎| 1/3 [00:00<00:0': drawn(['A long label', 33, 1, 3, 0]),
    'Loading:  33%|███▎      | 1/3 [00:00<00:00, 49.75it/s]WARNING: slow disk': {
      ...drawn(['Loading', 33, 1, 3, 0]),
      trailer: 'WARNING: slow disk',
    },
  },
  nearMisses: ['Disk is 95% full [check it]', 'took [00:10] or so'],
};
