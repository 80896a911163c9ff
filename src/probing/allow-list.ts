const PATTERN = /^(https?):\/\/([a-z0-9*._-]+|\[[0-9a-f:]+\])(?::(\d+|\*))?(\/[^\s?#]*)?$/i;
/** Text that a server might decode into a step out of the allowed path. */
const PATH_TRAVERSAL = /%2f|%5c|%2e|%25|\.\.|;/i;

export function isUrlPattern(text: string): boolean {
  return PATTERN.test(text);
}

/** A pattern is an origin, and perhaps the start of a path. `*` stands for a port, or for part of one label or segment. */
export function isAllowed(url: URL, patterns: string[]): boolean {
  return patterns.some((pattern) => {
    const [, scheme = '', host = '', port, path = ''] = PATTERN.exec(pattern) ?? [];
    const usualPort = url.protocol === 'https:' ? '443' : '80';
    const prefix = path.replace(/\/$/, '');
    return (
      url.protocol === `${scheme.toLowerCase()}:` &&
      new RegExp(`^${glob(host.toLowerCase(), '[a-z0-9_-]+')}$`).test(url.hostname) &&
      (port === '*' || (port ?? usualPort) === (url.port || usualPort)) &&
      (prefix === '' ||
        (!PATH_TRAVERSAL.test(url.pathname) &&
          new RegExp(`^${glob(prefix, '[^/]+')}(?:/|$)`).test(url.pathname)))
    );
  });
}

function glob(text: string, star: string): string {
  return text
    .split(/\*+/)
    .map((part) => part.replace(/[^\w/]/g, '\\$&'))
    .join(star);
}
