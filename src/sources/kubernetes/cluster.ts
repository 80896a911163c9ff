import { existsSync } from 'node:fs';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { KubeConfig, type V1Pod, type V1PodList } from '@kubernetes/client-node';
import { messageOf, StagewatchError } from '../../model/errors.js';
import { isJsonObject, textOrNull, tryParseJson } from '../../model/json.js';

type Query = Record<string, string | undefined>;

const HEADERS_TIMEOUT_MS = 10_000;

export class ClusterError extends StagewatchError {
  constructor(
    readonly status: number | null,
    message: string,
    cause?: unknown,
  ) {
    super('unavailable', message, { cause });
  }
}

/**
 * The pods of one namespace. The official client supplies the credentials, anew for each request so that tokens
 * refresh. The requests are our own, because its log and watch helpers hide errors.
 */
export class Cluster {
  readonly namespace: string;
  private readonly config: KubeConfig = new KubeConfig();
  private readonly server: string;

  constructor(namespace: string | undefined) {
    const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
    const fix = 'Set KUBECONFIG to a kubeconfig file, or run inside the cluster.';
    // With no credentials at all, the client would try a port on this machine.
    if (!KUBECONFIG && !KUBERNETES_SERVICE_HOST && !existsSync(join(homedir(), '.kube', 'config'))) {
      throw new StagewatchError('bad_input', `There are no Kubernetes credentials. ${fix}`);
    }
    try {
      this.config.loadFromDefault();
    } catch (cause) {
      const why = messageOf(cause)
        .split(/ \d+ \|/, 1)
        .join('');
      throw new StagewatchError(
        'bad_input',
        `Cannot read the kubeconfig ${KUBECONFIG ?? ''}: ${why}. ${fix}`,
        { cause },
      );
    }
    const server = this.config.getCurrentCluster()?.server;
    if (server === undefined)
      throw new StagewatchError('bad_input', `The kubeconfig has no current cluster. ${fix}`);
    this.server = server.replace(/\/$/, '');
    this.namespace =
      namespace ?? this.config.getContextObject(this.config.getCurrentContext())?.namespace ?? 'default';
  }

  async listPods(query: Query, stop: AbortSignal): Promise<V1PodList> {
    return JSON.parse(await text(await this.open('', query, stop, HEADERS_TIMEOUT_MS))) as V1PodList;
  }

  /** Null if there is no pod of that name. */
  async pod(name: string, stop: AbortSignal): Promise<V1Pod | null> {
    try {
      return JSON.parse(await text(await this.open(`/${name}`, {}, stop, HEADERS_TIMEOUT_MS))) as V1Pod;
    } catch (error) {
      if (error instanceof ClusterError && error.status === 404) return null;
      throw error;
    }
  }

  /** The body of a 200, which is destroyed with an error once it has been silent for `silenceMs`. */
  async open(path: string, query: Query, stop: AbortSignal, silenceMs: number): Promise<IncomingMessage> {
    const url = new URL(`${this.server}/api/v1/namespaces/${encodeURIComponent(this.namespace)}/pods${path}`);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, value);

    let response: IncomingMessage;
    try {
      const options: RequestOptions = { signal: stop };
      await this.config.applyToHTTPSOptions(options);
      response = await send(url, options, silenceMs);
    } catch (cause) {
      const message = `Cannot reach the Kubernetes API at ${this.server}: ${messageOf(cause)}. Check KUBECONFIG and the cluster.`;
      throw new ClusterError(null, message, cause);
    }
    if (response.statusCode === 200) return response;
    throw this.refusal(response.statusCode ?? 0, await text(response).catch(() => ''));
  }

  private refusal(status: number, body: string): ClusterError {
    const answer = tryParseJson(body);
    const detail = ((isJsonObject(answer) ? textOrNull(answer.message) : null) ?? body).slice(0, 400).trim();
    const fixes: Record<number, string> = {
      401: ' Renew the credentials in KUBECONFIG.',
      403: ` Grant get, list and watch on pods, and get on pods/log, in ${this.namespace}.`,
    };
    return new ClusterError(
      status,
      `The Kubernetes API answered ${status}: ${messageOf({ message: detail })}.${fixes[status] ?? ''}`,
    );
  }
}

export class SilenceError extends Error {}

function send(url: URL, options: RequestOptions, silenceMs: number): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'http:' ? httpRequest : httpsRequest)(url, options);
    const timer = setTimeout(
      () => request.destroy(new Error('it did not answer in time')),
      HEADERS_TIMEOUT_MS,
    );
    request.on('close', () => clearTimeout(timer));
    request.on('error', reject);
    request.on('response', (response) => {
      clearTimeout(timer);
      request.setTimeout(silenceMs, () => response.destroy(new SilenceError('it went silent')));
      // Whoever reads the body meets its error. Until then it must not go unhandled.
      response.on('error', () => undefined);
      resolve(response);
    });
    request.end();
  });
}
