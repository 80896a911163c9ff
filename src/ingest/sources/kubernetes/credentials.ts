import { existsSync, readFileSync } from 'node:fs';
import { Agent, type RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { parse } from 'yaml';
import { messageOf, StagewatchError } from '../../../core/model/errors.js';
import type { Clock } from '../../../runtime/clock.js';

const FIX = 'Set KUBECONFIG to a kubeconfig file, or run inside the cluster.';
/** Many requests are refused at once, and loading may run a credential plugin. */
const RELOAD_MS = 2000;

/** Where the cluster is and how to sign in, as the official client finds them. */
export class Credentials {
  readonly server: string;
  readonly namespace: string;
  private config: KubeConfig;
  private loadedAt: number;

  /** The client would make a new agent, and so a new TLS handshake, for each request. */
  private readonly agent = new Agent({ keepAlive: true, maxFreeSockets: 32 });

  constructor(private readonly clock: Clock) {
    this.loadedAt = clock.now();
    // With no credentials at all, the client would try a port on this machine.
    if (kubeconfigPaths().length === 0 && !process.env.KUBERNETES_SERVICE_HOST)
      throw new StagewatchError('bad_input', `There are no Kubernetes credentials. ${FIX}`);
    this.config = load();
    const server = this.config.getCurrentCluster()?.server;
    if (server === undefined)
      throw new StagewatchError('bad_input', `The kubeconfig has no current cluster. ${FIX}`);
    this.server = server;
    this.namespace = this.config.getContextObject(this.config.getCurrentContext())?.namespace ?? 'default';
  }

  async requestOptions(): Promise<RequestOptions> {
    const options: RequestOptions = {};
    await this.config.applyToHTTPSOptions(options);
    const isDirect = this.server.startsWith('https:') && !this.config.getCurrentCluster()?.proxyUrl;
    return isDirect ? { ...options, agent: this.agent } : options;
  }

  /** Reads them again, for the same context and server. What cannot be read now may be half written. */
  renew(): void {
    if (this.clock.now() - this.loadedAt < RELOAD_MS) return;
    this.loadedAt = this.clock.now();
    try {
      const config = load(this.config.getCurrentContext());
      if (config.getCurrentCluster()?.server === this.server) this.config = config;
    } catch (error) {
      if (!(error instanceof StagewatchError)) throw error;
    }
  }
}

function kubeconfigPaths(): string[] {
  const { KUBECONFIG } = process.env;
  if (KUBECONFIG) return KUBECONFIG.split(delimiter).filter(Boolean);
  return [join(homedir(), '.kube', 'config')].filter((path) => existsSync(path));
}

function load(context?: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromDefault();
    if (context !== undefined) config.setCurrentContext(context);
    const current = config.getCurrentUser();
    config.users = config.users.map((user) =>
      user === current ? { ...user, token: (tokenFromFile(user.name) ?? user.token)?.trim() } : user,
    );
    return config;
  } catch (cause) {
    // A YAML error goes on to quote the file, which holds secrets.
    const [why] = messageOf(cause).split(/ \d+ \|/, 1);
    const message = `Cannot read the kubeconfig ${process.env.KUBECONFIG ?? ''}: ${why ?? ''}. ${FIX}`;
    throw new StagewatchError('bad_input', message, { cause });
  }
}

/** The client ignores a user's `tokenFile`, which kubectl honours. */
function tokenFromFile(userName: string): string | undefined {
  for (const path of kubeconfigPaths()) {
    const kubeconfig = parse(readFileSync(path, 'utf8'), { logLevel: 'silent' }) as {
      users?: { name: string; user?: { tokenFile?: string } }[];
    } | null;
    const tokenFile = kubeconfig?.users?.find(({ name }) => name === userName)?.user?.tokenFile;
    if (tokenFile) return readFileSync(resolve(dirname(path), tokenFile), 'utf8');
  }
  return undefined;
}
