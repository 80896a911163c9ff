import { Lexer } from 'chevrotain';
import type { Said } from '../src/core/model/statements.js';
import { isoTime, parseTimestamp } from '../src/core/model/time.js';
import type { Form } from './kit/form.js';
import { Rest, token } from './kit/tokens.js';

const Edge = token('BannerEdge', /[╔║╚]/, { push_mode: 'banner', startsWith: '╔║╚' });
const Padding = token('BannerPadding', /[\s═║╗╝]+/, { group: Lexer.SKIPPED });
const Version = token('BannerVersion', /Version:\s+[^\s║]+/, { startsWith: 'V' });
const Expiry = token('BannerExpiry', /Expiration:\s+\d{4}-\d\d-\d\d(?:\s+\d\d:\d\d:\d\d)?/, {
  startsWith: 'E',
});

function expiryIn(image: string): Said<'banner'> {
  const [, date = '', clock = '23:59:59'] = image.split(/\s+/);
  const license_expires = isoTime(parseTimestamp(`${date} ${clock}`));
  return license_expires === null ? { kind: 'banner' } : { kind: 'banner', license_expires };
}

/** banner: edge (version | expiry)? anything? */
export const bannerForm: Form = {
  name: 'banner',
  syntax: '║ <Version: {version}|Expiration: {time}|{anything}> ║',
  precedence: 'normal',
  head: Edge,
  modes: { banner: [Padding, Version, Expiry, Rest] },
  rule: ($) => {
    $.CONSUME(Edge);
    const version = $.OPTION(() => $.CONSUME(Version).image);
    const expiry = $.OPTION2(() => $.CONSUME(Expiry).image);
    $.MANY(() => $.CONSUME(Rest));
    return $.ACTION(() => {
      if (version !== undefined) return { kind: 'banner', version: version.replace(/^Version:\s+/, '') };
      return expiry === undefined ? { kind: 'banner' } : expiryIn(expiry);
    });
  },
  examples: {
    '╔══════════╗': { kind: 'banner' },
    '║  Version: 0.12.1      ║': { kind: 'banner', version: '0.12.1' },
    '║ Expiration: 2031-03-31 23:59:59 ║': { kind: 'banner', license_expires: '2031-03-31T23:59:59.000Z' },
    '║  Licensed to Acme     ║': { kind: 'banner' },
  },
  nearMisses: ['Version: 0.12.1'],
};
