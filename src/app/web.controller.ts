import { readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Controller, Get, Headers, NotFoundException, Param, Res, StreamableFile } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';

interface Reply {
  headers(values: Record<string, string>): unknown;
}

/** scripts/build-page.js leaves the page's files here, gzipped. */
const FOLDER = new URL('page/', import.meta.url);
const INDEX = 'index.html';

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

@ApiExcludeController()
@Controller()
export class WebController {
  /** Read once, so that no request names a path on disk. */
  private readonly files = new Map(
    readdirSync(FOLDER).map((name) => [name.replace(/\.gz$/, ''), readFileSync(new URL(name, FOLDER))]),
  );

  @Get()
  home(
    @Res({ passthrough: true }) reply: Reply,
    @Headers('accept-encoding') accepted?: string,
  ): StreamableFile {
    return this.send(INDEX, reply, accepted);
  }

  @Get('assets/:name')
  asset(
    @Param('name') name: string,
    @Res({ passthrough: true }) reply: Reply,
    @Headers('accept-encoding') accepted?: string,
  ): StreamableFile {
    return this.send(name, reply, accepted);
  }

  private send(name: string, reply: Reply, accepted: string = ''): StreamableFile {
    const gzipped = this.files.get(name);
    if (gzipped === undefined) throw new NotFoundException('The page has no such file. Reload it.');
    const takesGzip = /\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))/i.test(accepted);
    reply.headers({
      'Content-Security-Policy': POLICY,
      'Referrer-Policy': 'no-referrer',
      // The other files have their content's hash in their names.
      'Cache-Control': name === INDEX ? 'no-cache' : 'public, max-age=31536000, immutable',
      Vary: 'Accept-Encoding',
      ...(takesGzip && { 'Content-Encoding': 'gzip' }),
    });
    return new StreamableFile(takesGzip ? gzipped : gunzipSync(gzipped), { type: TYPES[extname(name)] });
  }
}
