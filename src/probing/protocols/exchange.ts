import type { Client } from 'undici';

/** Receives a response's body in chunks, and turns it into a result. */
export interface Body<Result> {
  /** Returns whether the rest is still wanted. */
  push(chunk: Buffer): boolean;
  end(): Result;
}

/** One POST. undici's own `request` makes a stream of each body, which would be a third of all that a request costs us. */
export function exchange<Result>(
  client: Client,
  request: { path: string; headers: Record<string, string>; body: string },
  onHead: (status: number, contentType: string) => Body<Result>,
  onFirstByte: () => void,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    let body: Body<Result> | undefined;
    const finish = (): void => body && resolve(body.end());
    client.dispatch(
      { method: 'POST', ...request },
      {
        onRequestStart: () => undefined,
        // eslint-disable-next-line @typescript-eslint/no-deprecated -- No other hook tells of the first byte.
        onResponseStarted: onFirstByte,
        onResponseStart: (_, status, headers) => {
          if (status >= 200) body = onHead(status, String(headers['content-type']));
        },
        onResponseData: (controller, chunk) => {
          if (body?.push(chunk) !== false) return;
          finish();
          controller.abort(new Error('The rest of the body is not wanted.'));
        },
        onResponseEnd: finish,
        onResponseError: (_, error) => reject(error),
      },
    );
  });
}
