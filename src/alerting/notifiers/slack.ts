import type { Alert } from '../../core/model/alerts.js';
import type { Clock } from '../../runtime/clock.js';
import type { Notifier } from './notifier.js';
import { postJson, type Target } from './post.js';

/** Slack takes about one message a second. */
const SPACING_MS = 1000;
const SECTION_CHARS = 2900;

export function slack(target: Target, clock: Clock): Notifier {
  let nextAt = 0;
  return {
    name: target.name,
    tracksAlerts: false,
    async send(alert, stop): Promise<void> {
      await clock.sleep(Math.max(0, nextAt - clock.now()), stop);
      nextAt = clock.now() + SPACING_MS;
      await postJson(target, JSON.stringify(slackMessage(alert)), {}, stop);
    },
  };
}

/** Only the link is markup. Whatever came from a log is plain text, and escaped besides. */
function slackMessage({ rule, state, summary, resolution, lines, url }: Alert): object {
  const plain = (text: string): object => ({
    type: 'plain_text',
    text: escaped(text).slice(0, SECTION_CHARS).replace(/&\w*$/, ''),
    emoji: false,
  });
  const title = `${state === 'firing' ? 'Firing' : 'Resolved'}: ${rule}`;
  const detail = state === 'firing' ? lines.map(({ text }) => text).join('\n') : (resolution ?? '');
  return {
    text: escaped(`${title}. ${summary}`),
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      { type: 'header', text: plain(title) },
      ...[summary, detail]
        .filter((text) => text !== '')
        .map((text) => ({ type: 'section', text: plain(text) })),
      ...(url === null
        ? []
        : [
            {
              type: 'context',
              elements: [{ type: 'mrkdwn', verbatim: true, text: `<${escaped(url)}|Open in stagewatch>` }],
            },
          ]),
    ],
  };
}

function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
